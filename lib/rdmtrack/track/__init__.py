"""Motion models, filters, hypotheses and the multiple hypothesis tracker."""
