# The drift study on five real streams and six generated ones. The real ones are not downloaded:
# set `mirror` to a folder with the files that docs/drift.md names.
results: results/drift
studies: [drift]
datasets: resources/datasets/drift.tsv
combiners: [vote]
drift:
  turns: [0.2, 0.4, 0.8]
