"""The tables, the figures and the page of a study.

`build.compose_report` hands each view of an experiment to the function that draws it. Those in
`across_datasets` work from `scores.csv`, and those in `one_dataset` from the predictions. Each adds
its results to a `Report`, which writes the files. `page` joins the reports in `report.html`.
"""
