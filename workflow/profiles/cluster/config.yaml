# PBS, SGE and LSF: QUINTET_SCHEDULER=pbs snakemake --profile profiles/cluster
# QUINTET_SUBMIT_FLAGS adds flags, such as a queue, to every submission.
executor: cluster-generic
cluster-generic-submit-cmd: scheduler.py
cluster-generic-status-cmd: scheduler.py
jobs: 200
local-cores: 2
retries: 2  # each with twice the memory and run time
latency-wait: 60
max-status-checks-per-second: 2
