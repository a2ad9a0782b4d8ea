"""Which score normalisation, at which cohort size, and is the difference real?"""
