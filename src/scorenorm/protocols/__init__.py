"""Protocols: dividing a corpus into enrolment, test, world and cohort speech, and trials."""
