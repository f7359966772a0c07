selectors: [accuracy, df, mine.surest, mine.same_mistake]
combiners: [vote, mine.median]
metric: mine.worst_recall
model_selector: mine.surest
model_combiner: mine.median
