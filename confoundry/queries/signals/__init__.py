"""Signal detection on a release: from its tables to the arrays that `analysis` takes."""
