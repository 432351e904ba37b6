"""Effect estimates on a release's patients."""
