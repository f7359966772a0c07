# snakemake --profile profiles/slurm --default-resources slurm_account=... slurm_partition=...
# Without Slurm's accounting, add: --slurm-status-command squeue --slurm-no-account
executor: slurm
jobs: 200
local-cores: 2
retries: 2  # each with twice the memory and run time
latency-wait: 60
