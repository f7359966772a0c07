# How far pooled and resubstitution differ from nested, on the 12 smallest quick sets.
results: results/validation
datasets: resources/datasets/smallest.tsv
combiners: [vote]
recommend: false
sweep:
  validation: [pooled, resubstitution]
