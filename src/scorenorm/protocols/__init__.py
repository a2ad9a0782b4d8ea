"""Who is used for what: enrolment, tests, trials, world and cohort."""
