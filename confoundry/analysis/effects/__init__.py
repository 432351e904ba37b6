"""Effect estimation on a cohort."""
