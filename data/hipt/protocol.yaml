# figures.csv has the results in the repository mahmoodlab/HIPT (Chen and others, 2022), times 100.
# These are what a reader must know to set ours beside them. Without `datasets`, one holds for all.
differences:
  - text: >-
      Our features are coarser: one vector of 192 values for each region of 4,096 pixels square,
      where HIPT's models saw the patches within it.
  - datasets: &subtypes [tcga_brca, tcga_kidney]
    text: For subtypes, the slides of HIPT's validation sets train here, where HIPT held them out.
  - datasets: *subtypes
    text: >-
      HIPT's splits of the subtypes are by slide, so each has patients on both sides (1 to 10 on
      breast, 2 to 6 on kidney), which may flatter the reported figures. Here the other slides of a
      tested patient do not train, unless the study's config turns its groups off.
  - datasets: [tcga_brca+as_published, tcga_kidney+as_published]
    text: >-
      The rows with the splits as published are a second run, in which those slides do train, as
      they did for HIPT. They enter no other table and no ranking.
  - datasets: *subtypes
    text: >-
      The subtypes' ten test sets overlap: over a third of the slides are never tested and about a
      quarter two to five times, so the standard errors and the tests are only a guide.
  - datasets: [tcga_brca_survival, tcga_kirc_survival, tcga_kirp_survival]
    text: >-
      For survival, a patient's slides are one bag. The splits list 334 of our 492 patients with
      clear cell carcinoma and 257 of our 267 with papillary, and the others are left out.
  - text: >-
      The splits also list slides and patients that have no file of features, and for breast
      survival 143 patients with other than ductal carcinoma. We use none of those.
  - datasets: [tcga_brca, tcga_brca_survival]
    text: AutoMIL was developed on the subtypes of the breast slides, which flatters it there.
