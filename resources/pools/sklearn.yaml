# The `sklearn` pool: stock scikit-learn only, over the selection paper's six families.
# The format is in docs/learners.md. Kernel methods are quadratic in rows, hence `max_rows`.
learners:
  # Bayes
  gaussian_nb: {family: bayes, class: sklearn.naive_bayes.GaussianNB}
  bernoulli_nb: {family: bayes, class: sklearn.naive_bayes.BernoulliNB}
  multinomial_nb: {family: bayes, class: sklearn.naive_bayes.MultinomialNB, input: unit}
  complement_nb: {family: bayes, class: sklearn.naive_bayes.ComplementNB, input: unit}
  binned_nb:
    family: bayes
    class: sklearn.naive_bayes.CategoricalNB
    input: binned
    params: {min_categories: 33, alpha: 0.25}
  lda: {family: bayes, class: sklearn.discriminant_analysis.LinearDiscriminantAnalysis}
  qda:
    family: bayes
    class: sklearn.discriminant_analysis.QuadraticDiscriminantAnalysis
    params: {solver: eigen, shrinkage: 0.1}
  gaussian_process:
    family: bayes
    class: sklearn.gaussian_process.GaussianProcessClassifier
    params:
      optimizer: null
      kernel: {class: sklearn.gaussian_process.kernels.Matern, params: {length_scale: 4.0}}
    max_rows: 800
    max_classes: 10

  # Functions
  logistic: {family: functions, class: sklearn.linear_model.LogisticRegression}
  least_squares: {family: functions, class: sklearn.linear_model.RidgeClassifier}
  perceptron: {family: functions, class: sklearn.linear_model.Perceptron}
  sparse_linear_svm:
    family: functions
    class: sklearn.linear_model.SGDClassifier
    params: {penalty: l1, alpha: 0.002, max_iter: 30}
  rbf_svm: {family: functions, class: sklearn.svm.SVC, max_rows: 20000}
  polynomial_svm:
    family: functions
    class: sklearn.svm.SVC
    params: {kernel: poly, coef0: 1.0, max_iter: 100000}
    max_rows: 20000
  mlp:
    family: functions
    class: sklearn.neural_network.MLPClassifier
    params: {hidden_layer_sizes: [32], solver: lbfgs, alpha: 1.0, max_iter: 100}
  rbf_network:
    family: functions
    class: sklearn.linear_model.LogisticRegression
    params: {C: 10.0}
    steps: [{class: sklearn.kernel_approximation.Nystroem, params: {n_components: 50}}]
  additive_splines:
    family: functions
    class: sklearn.linear_model.LogisticRegression
    steps: [{class: sklearn.preprocessing.SplineTransformer, params: {n_knots: 4, degree: 2}}]
  interactions:
    family: functions
    class: sklearn.linear_model.RidgeClassifier
    steps:
      - {class: sklearn.feature_selection.SelectKBest, params: {k: 12}}
      - {class: sklearn.preprocessing.PolynomialFeatures}

  # Lazy
  nearest_neighbour:
    family: lazy
    class: sklearn.neighbors.KNeighborsClassifier
    input: unit
    params: {n_neighbors: 1}
    max_rows: 50000
  weighted_neighbours:
    family: lazy
    class: sklearn.neighbors.KNeighborsClassifier
    params: {n_neighbors: 11, weights: distance, p: 1}
    max_rows: 50000
  overlap_neighbours:
    family: lazy
    class: sklearn.neighbors.KNeighborsClassifier
    input: binned
    params: {metric: hamming, algorithm: ball_tree}
    max_rows: 20000
  discriminant_neighbours:
    family: lazy
    class: sklearn.neighbors.KNeighborsClassifier
    params: {n_neighbors: 7}
    steps: [{class: sklearn.discriminant_analysis.LinearDiscriminantAnalysis}]
    max_rows: 50000

  # Rules
  zero_r: {family: rules, class: sklearn.dummy.DummyClassifier}
  one_r:  # the commonest class for each bin of the best feature
    family: rules
    class: sklearn.tree.DecisionTreeClassifier
    input: binned
    steps: [{class: sklearn.feature_selection.SelectKBest, params: {k: 1}}]
  decision_table:  # the same for each cell of the best three
    family: rules
    class: sklearn.tree.DecisionTreeClassifier
    input: binned
    params: {min_samples_leaf: 3}
    steps: [{class: sklearn.feature_selection.SelectKBest, params: {k: 3}}]
  eight_rules:
    family: rules
    class: sklearn.tree.DecisionTreeClassifier
    params: {max_leaf_nodes: 8}
  random_rules:  # a linear model over random conjunctions
    family: rules
    class: sklearn.linear_model.LogisticRegression
    steps:
      - {class: sklearn.ensemble.RandomTreesEmbedding, params: {n_estimators: 20, max_depth: 4}}

  # Trees
  stump: {family: trees, class: sklearn.tree.DecisionTreeClassifier, params: {max_depth: 1}}
  cart: {family: trees, class: sklearn.tree.DecisionTreeClassifier}
  pruned_entropy_tree:
    family: trees
    class: sklearn.tree.DecisionTreeClassifier
    params: {criterion: entropy, ccp_alpha: 0.01, min_samples_leaf: 2}
  random_tree: {family: trees, class: sklearn.tree.ExtraTreeClassifier}
  oblique_tree:
    family: trees
    class: sklearn.tree.DecisionTreeClassifier
    params: {min_samples_leaf: 5, max_depth: 8}
    steps: [{class: sklearn.decomposition.PCA, params: {n_components: 0.9}}]
  random_forest:
    family: trees
    class: sklearn.ensemble.RandomForestClassifier
    params: {n_estimators: 60}
  extra_trees:
    family: trees
    class: sklearn.ensemble.ExtraTreesClassifier
    params: {n_estimators: 60}
  adaboost: {family: trees, class: sklearn.ensemble.AdaBoostClassifier, params: {n_estimators: 30}}
  gradient_boosting:
    family: trees
    class: sklearn.ensemble.HistGradientBoostingClassifier
    params: {max_iter: 30, learning_rate: 0.2, max_leaf_nodes: 12, max_bins: 63, min_samples_leaf: 10, l2_regularization: 1.0, early_stopping: false}

  # Miscellaneous
  nearest_centroid: {family: misc, class: sklearn.neighbors.NearestCentroid}
  random_projection:
    family: misc
    class: sklearn.naive_bayes.GaussianNB
    steps: [{class: sklearn.random_projection.GaussianRandomProjection, params: {n_components: 5}}]
  cluster_distances:
    family: misc
    class: sklearn.linear_model.RidgeClassifier
    steps: [{class: sklearn.cluster.KMeans, params: {n_clusters: 12, max_iter: 20}}]
