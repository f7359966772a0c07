# The coverage paper's checkerboard study. For Weka: coverage_pool: coverage_weka.
results: results/checkerboard
studies: [checkerboard]
