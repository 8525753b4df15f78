"""A whole Airflow deployment on loopback, for scripts/cluster."""
