# PBS, SGE and LSF: QUINTET_SCHEDULER=pbs snakemake --profile profiles/cluster
# QUINTET_SUBMIT_FLAGS adds flags, such as a queue, to every submission. See docs/clusters.md.
__use_yte__: true
__definitions__:
  # Snakemake would hand the script's path to a shell unquoted, so a space would split it. Only
  # the parser that is reading this file knows which folder the file is in.
  - |
    import inspect, shlex, sys
    scopes = [call.frame.f_locals for call in inspect.stack(0)]
    folder = [scope["profile_dir"] for scope in scopes if "profile_dir" in scope][0]
    script = shlex.join([sys.executable, str(folder.resolve() / "scheduler.py")])
    scheduler = f"trap '' INT; {script}"  # Snakemake handles Ctrl-C, and needs the script's answer
executor: cluster-generic
cluster-generic-submit-cmd: ?scheduler + " --owner $PPID"
cluster-generic-status-cmd: ?scheduler
cluster-generic-cancel-cmd: cancel.py
jobs: 200
local-cores: 2
retries: 2  # each with twice the memory and run time
latency-wait: 60
max-status-checks-per-second: 2
