# Rscript record_survival.R | gzip -n > survival.json.gz
# Records rpart's method "exp" at depth 3, and survival's concordance of its rates.
library(rpart)
library(survival)

tables <- list(
  veteran = with(veteran, data.frame(time, event = status, trt, celltype, karno, diagtime, age)),
  gbsg = with(gbsg, data.frame(time = rfstime, event = status, age, size, nodes, pgr, er, hormon)),
  rotterdam = with(rotterdam, data.frame(time = rtime, event = recur, age, size, nodes, pgr, er))
)

listed <- function(values) {
  cells <- if (is.factor(values)) sprintf('"%s"', values) else sprintf("%.17g", values)
  paste0("[", paste(cells, collapse = ", "), "]")
}

recorded <- function(name) {
  table <- tables[[name]]
  rates <- predict(rpart(Surv(time, event) ~ ., table, cp = 0, xval = 0, maxdepth = 3))
  agreement <- concordance(Surv(time, event) ~ rates, table, reverse = TRUE)$concordance
  columns <- paste(sprintf('"%s": %s', names(table), sapply(table, listed)), collapse = ", ")
  sprintf('"%s": {"table": {%s}, "rates": %s, "concordance": %.17g}', name, columns, listed(rates), agreement)
}

cat("{", paste(sapply(names(tables), recorded), collapse = ",\n"), "}\n")
