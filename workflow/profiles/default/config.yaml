# Applies to every run, with or without a cluster profile.
scheduler: greedy
# A killed run resumes with the same command: Quintet locks the results folder itself, with a
# lock that ends with its process, where Snakemake's would have to be removed by hand.
rerun-incomplete: true
nolock: true
