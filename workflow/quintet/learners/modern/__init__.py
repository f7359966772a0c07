"""The learners of the `modern` pool: classifiers of frames with numbers, categories and dates."""
