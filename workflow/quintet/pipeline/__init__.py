"""All that knows of Snakemake: a run's config, its jobs, their provenance and the audit."""
