# The `weka` pool: Table 2 of the selection paper, with default options, for Weka 3.6.
# The learners with `max_rows` are quadratic in rows.
learners:
  bayes.AODE: {family: bayes, weka: weka.classifiers.bayes.AODE}
  bayes.AODEsr: {family: bayes, weka: weka.classifiers.bayes.AODEsr}
  bayes.BayesNet: {family: bayes, weka: weka.classifiers.bayes.BayesNet}
  bayes.BayesianLogisticRegression: {family: bayes, weka: weka.classifiers.bayes.BayesianLogisticRegression}
  bayes.ComplementNaiveBayes: {family: bayes, weka: weka.classifiers.bayes.ComplementNaiveBayes}
  bayes.DMNBtext: {family: bayes, weka: weka.classifiers.bayes.DMNBtext}
  bayes.NaiveBayes: {family: bayes, weka: weka.classifiers.bayes.NaiveBayes}
  bayes.NaiveBayesMultinomial: {family: bayes, weka: weka.classifiers.bayes.NaiveBayesMultinomial}
  bayes.NaiveBayesMultinomialUpdateable: {family: bayes, weka: weka.classifiers.bayes.NaiveBayesMultinomialUpdateable}
  bayes.NaiveBayesSimple: {family: bayes, weka: weka.classifiers.bayes.NaiveBayesSimple}
  bayes.NaiveBayesUpdateable: {family: bayes, weka: weka.classifiers.bayes.NaiveBayesUpdateable}
  functions.Logistic: {family: functions, weka: weka.classifiers.functions.Logistic}
  functions.MultilayerPerceptron: {family: functions, weka: weka.classifiers.functions.MultilayerPerceptron}
  functions.RBFNetwork: {family: functions, weka: weka.classifiers.functions.RBFNetwork}
  functions.SMO: {family: functions, weka: weka.classifiers.functions.SMO, max_rows: 20000}
  functions.SPegasos: {family: functions, weka: weka.classifiers.functions.SPegasos}
  functions.SimpleLogistic: {family: functions, weka: weka.classifiers.functions.SimpleLogistic}
  functions.VotedPerceptron: {family: functions, weka: weka.classifiers.functions.VotedPerceptron, max_rows: 20000}
  functions.Winnow: {family: functions, weka: weka.classifiers.functions.Winnow}
  lazy.IB1: {family: lazy, weka: weka.classifiers.lazy.IB1, max_rows: 20000}
  lazy.IBk: {family: lazy, weka: weka.classifiers.lazy.IBk, max_rows: 20000}
  lazy.KStar: {family: lazy, weka: weka.classifiers.lazy.KStar, max_rows: 20000}
  lazy.LBR: {family: lazy, weka: weka.classifiers.lazy.LBR, max_rows: 20000}
  lazy.LWL: {family: lazy, weka: weka.classifiers.lazy.LWL, max_rows: 20000}
  misc.HyperPipes: {family: misc, weka: weka.classifiers.misc.HyperPipes}
  misc.VFI: {family: misc, weka: weka.classifiers.misc.VFI}
  rules.ConjunctiveRule: {family: rules, weka: weka.classifiers.rules.ConjunctiveRule}
  rules.DTNB: {family: rules, weka: weka.classifiers.rules.DTNB}
  rules.DecisionTable: {family: rules, weka: weka.classifiers.rules.DecisionTable}
  rules.JRip: {family: rules, weka: weka.classifiers.rules.JRip}
  rules.NNge: {family: rules, weka: weka.classifiers.rules.NNge, max_rows: 20000}
  rules.OneR: {family: rules, weka: weka.classifiers.rules.OneR}
  rules.PART: {family: rules, weka: weka.classifiers.rules.PART}
  rules.Ridor: {family: rules, weka: weka.classifiers.rules.Ridor}
  rules.ZeroR: {family: rules, weka: weka.classifiers.rules.ZeroR}
  trees.ADTree: {family: trees, weka: weka.classifiers.trees.ADTree}
  trees.BFTree: {family: trees, weka: weka.classifiers.trees.BFTree}
  trees.DecisionStump: {family: trees, weka: weka.classifiers.trees.DecisionStump}
  trees.FT: {family: trees, weka: weka.classifiers.trees.FT}
  trees.J48: {family: trees, weka: weka.classifiers.trees.J48}
  trees.J48graft: {family: trees, weka: weka.classifiers.trees.J48graft}
  trees.LADTree: {family: trees, weka: weka.classifiers.trees.LADTree}
  trees.LMT: {family: trees, weka: weka.classifiers.trees.LMT}
  trees.NBTree: {family: trees, weka: weka.classifiers.trees.NBTree}
  trees.REPTree: {family: trees, weka: weka.classifiers.trees.REPTree}
  trees.RandomForest: {family: trees, weka: weka.classifiers.trees.RandomForest}
  trees.RandomTree: {family: trees, weka: weka.classifiers.trees.RandomTree}
  trees.SimpleCart: {family: trees, weka: weka.classifiers.trees.SimpleCart}
