"""Connect the library to Snakemake: a run's config, its jobs, their provenance and the audit."""
