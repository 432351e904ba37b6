"""Run the patient-level SQL, which is written for DuckDB, on Spark."""
