# The coverage paper's 18 learners (section 6.5), in Weka 3.6.
# Four perceptrons have a learning rate and momentum that were drawn at random, once.
learners:
  Logistic: {weka: weka.classifiers.functions.Logistic}
  SMO: {weka: weka.classifiers.functions.SMO}
  SimpleLogistic: {weka: weka.classifiers.functions.SimpleLogistic}
  J48: {weka: weka.classifiers.trees.J48}
  RandomTree: {weka: weka.classifiers.trees.RandomTree}
  DecisionStump: {weka: weka.classifiers.trees.DecisionStump}
  REPTree: {weka: weka.classifiers.trees.REPTree}
  NaiveBayes: {weka: weka.classifiers.bayes.NaiveBayes}
  ZeroR: {weka: weka.classifiers.rules.ZeroR}
  IBk1: {weka: weka.classifiers.lazy.IBk, options: -K 1}
  IBk3: {weka: weka.classifiers.lazy.IBk, options: -K 3}
  IBk5: {weka: weka.classifiers.lazy.IBk, options: -K 5}
  IBk7: {weka: weka.classifiers.lazy.IBk, options: -K 7}
  MLP1: {weka: weka.classifiers.functions.MultilayerPerceptron, options: -L 0.3 -M 0.2}
  MLP2: {weka: weka.classifiers.functions.MultilayerPerceptron, options: -L 0.12 -M 0.78}
  MLP3: {weka: weka.classifiers.functions.MultilayerPerceptron, options: -L 0.47 -M 0.3}
  MLP4: {weka: weka.classifiers.functions.MultilayerPerceptron, options: -L 0.32 -M 0.46}
  MLP5: {weka: weka.classifiers.functions.MultilayerPerceptron, options: -L 0.41 -M 0.73}
