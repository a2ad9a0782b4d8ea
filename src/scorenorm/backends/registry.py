"""Every back end by name. The planner reads this, so each is imported only when it is used."""

BACKENDS = {
    "cosine": "scorenorm.backends.cosine:Cosine",
    "wccn": "scorenorm.backends.wccn:Wccn",
    "plda": "scorenorm.backends.plda:Plda",
}
