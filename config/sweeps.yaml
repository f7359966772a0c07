# The selection paper's future work, on the default data sets.
results: results/sweeps
combiners: [vote]
sweep:
  size: [3, 7, 9]
  alpha: [0, 0.25, 0.75, 1]
  sorted_shortlist: [1, 10, 100, 10000]
  noise: [0.1, 0.3]
  missing: [0.1, 0.3]
