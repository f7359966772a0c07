# The coverage paper's 18 learners (section 6.5), each as its nearest in scikit-learn.
# Four perceptrons have a learning rate and momentum that were drawn at random, once.
learners:
  logistic: {class: sklearn.linear_model.LogisticRegression, params: {C: 10000.0}}
  smo: {class: sklearn.svm.SVC, input: unit, params: {kernel: linear}, max_rows: 20000}
  simple_logistic: {class: sklearn.linear_model.LogisticRegression, params: {C: 0.1}}
  j48:
    class: sklearn.tree.DecisionTreeClassifier
    params: {criterion: entropy, min_samples_leaf: 2, ccp_alpha: 0.005}
  random_tree: {class: sklearn.tree.DecisionTreeClassifier, params: {max_features: log2}}
  stump: {class: sklearn.tree.DecisionTreeClassifier, params: {max_depth: 1}}
  rep_tree: {class: sklearn.tree.DecisionTreeClassifier, params: {ccp_alpha: 0.01}}
  naive_bayes: {class: sklearn.naive_bayes.GaussianNB}
  zero_r: {class: sklearn.dummy.DummyClassifier}
  knn1: {class: sklearn.neighbors.KNeighborsClassifier, input: unit, params: {n_neighbors: 1}}
  knn3: {class: sklearn.neighbors.KNeighborsClassifier, input: unit, params: {n_neighbors: 3}}
  knn5: {class: sklearn.neighbors.KNeighborsClassifier, input: unit, params: {n_neighbors: 5}}
  knn7: {class: sklearn.neighbors.KNeighborsClassifier, input: unit, params: {n_neighbors: 7}}
  mlp1:
    class: sklearn.neural_network.MLPClassifier
    params: {hidden_layer_sizes: [8], activation: tanh, solver: sgd, max_iter: 100, learning_rate_init: 0.3, momentum: 0.2}
  mlp2:
    class: sklearn.neural_network.MLPClassifier
    params: {hidden_layer_sizes: [8], activation: tanh, solver: sgd, max_iter: 100, learning_rate_init: 0.12, momentum: 0.78}
  mlp3:
    class: sklearn.neural_network.MLPClassifier
    params: {hidden_layer_sizes: [8], activation: tanh, solver: sgd, max_iter: 100, learning_rate_init: 0.47, momentum: 0.3}
  mlp4:
    class: sklearn.neural_network.MLPClassifier
    params: {hidden_layer_sizes: [8], activation: tanh, solver: sgd, max_iter: 100, learning_rate_init: 0.32, momentum: 0.46}
  mlp5:
    class: sklearn.neural_network.MLPClassifier
    params: {hidden_layer_sizes: [8], activation: tanh, solver: sgd, max_iter: 100, learning_rate_init: 0.41, momentum: 0.73}
