"""What a method may need and a system may offer."""

from enum import StrEnum


class Need(StrEnum):
    WORLD = "a world model's scores"
    WATCHLIST = "every enrolled model's score on every test"
    CLOSENESS = "the closeness of the enrolled models to each other"
    MODEL_COHORT = "the models' scores against a cohort"
    TEST_COHORT = "a cohort's scores on the tests"
    COHORT_COHORT = "the cohort's scores against itself"
    CONDITIONS = "operating conditions"
    VECTORS = "speaker vectors"
    OUTSIDE_VECTORS = "other speakers' vectors"
    STATES = "scores by HMM state"
