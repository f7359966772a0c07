# A plain `include:` would forget that `all` is the default target.
workflow.include("workflow/Snakefile", overwrite_default_target=True)
