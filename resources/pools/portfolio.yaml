# What `fit` tries after the `modern` pool, in this order.
# Written by benchmarks/portfolio.py.
learners:
  linear_2:
    family: linear
    class: quintet.learners.modern.linear.Logistic
    input: raw
    params: {pieces: 12, whiten: true}
    max_classes: 20
  catboost_4:
    family: catboost
    class: quintet.learners.modern.boosting.CatBoost
    input: raw
    params:
      learning_rate: 0.092
      depth: 6
      options: {rsm: 0.6, border_count: 64, leaf_estimation_iterations: 4, l2_leaf_reg: 2.4}
    max_classes: 20
  network_10:
    family: network
    class: quintet.learners.modern.network.Network
    input: raw
    params: {width: 128, depth: 3, pieces: 0, frequency: 0.3, whiten: false, learning_rate: 0.0038,
      dropout: 0.17, decay: 0.57, sparsity: 3.4}
    max_classes: 20
  forest_2:
    family: forest
    class: quintet.learners.modern.forest.Forest
    input: raw
    params: {trees: 100, extra: true, min_leaf: 1, slanted: true}
    max_classes: 20
  searched_network_9:
    family: network
    class: quintet.learners.modern.network.Network
    input: raw
    params: {width: 192, depth: 3, pieces: 0, frequency: 0, whiten: true, learning_rate: 0.0036,
      dropout: 0.25, decay: 0.83, sparsity: 3.0, searched: 0.5}
    max_classes: 20
  searched_network_3:
    family: network
    class: quintet.learners.modern.network.Network
    input: raw
    params: {width: 128, depth: 2, pieces: 16, frequency: 0.3, whiten: true, learning_rate: 0.0085,
      dropout: 0.27, decay: 0.34, sparsity: 4.3, searched: 0.5}
    max_classes: 20
  searched_forest_1:
    family: forest
    class: quintet.learners.modern.forest.Forest
    input: raw
    params: {trees: 100, extra: false, min_leaf: 1, slanted: false, searched: 0.5}
    max_classes: 20
  searched_catboost_5:
    family: catboost
    class: quintet.learners.modern.boosting.CatBoost
    input: raw
    params:
      learning_rate: 0.06
      depth: 6
      options: {rsm: 0.6, border_count: 254, leaf_estimation_iterations: 4, l2_leaf_reg: 2.3}
      searched: 0.5
    max_classes: 20
  searched_lightgbm_3:
    family: lightgbm
    class: quintet.learners.modern.boosting.LightGBM
    input: raw
    params: {leaves: 16, learning_rate: 0.041, min_leaf: 5, feature_share: 0.51, extra_trees: true,
      slanted: false, searched: 0.5}
    max_classes: 20
  lightgbm_2:
    family: lightgbm
    class: quintet.learners.modern.boosting.LightGBM
    input: raw
    params: {leaves: 3, learning_rate: 0.064, min_leaf: 2, feature_share: 0.56, extra_trees: false,
      slanted: false}
    max_classes: 20
  searched_linear_1:
    family: linear
    class: quintet.learners.modern.linear.Logistic
    input: raw
    params: {pieces: 12, whiten: true, searched: 0.5}
    max_classes: 20
