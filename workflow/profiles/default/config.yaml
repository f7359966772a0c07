# Applies to every run, with or without a cluster profile.
__use_yte__: true
__definitions__:
  - |
    import sys
    try:
        from snakemake_logger_plugin_quintet import suits
        one_line = suits(sys.argv[1:])
    except ImportError:  # a checkout that was never installed
        one_line = False
?if one_line:
  logger: quintet
scheduler: greedy
# Each job's record has its settings, inputs and code, so Snakemake need not compare them too.
rerun-triggers: [mtime, software-env]
# A killed run resumes with the same command: Quintet locks the results folder itself, with a
# lock that ends with its process, where Snakemake's would have to be removed by hand.
rerun-incomplete: true
nolock: true
