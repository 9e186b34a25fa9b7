# Every method and baseline on every family of real data. See docs/explanation/benchmark.md.
version: 1
name: benchmark
published_study: benchmark
folds: 10
repeats: 1
# Measurements are z-scored on each fold's training bags. Counts and embeddings stay as they are.
scaling: fold
# A method that passes the time limit on one fold has no mean on that dataset anyway.
stop_after_timeout: true

# `birds`, `corel20` and SIVAL's single objects would repeat problems that are here already.
datasets: [
  musk1, musk2,
  fox, tiger, elephant,
  african, beach, corel_historical, corel_buses, corel_dinosaurs,
  alt_atheism, comp_graphics, newsgroups3, comp_sys_ibm_pc_hardware, comp_sys_mac_hardware,
  comp_windows_x, misc_forsale, rec_autos, rec_motorcycles, rec_sport_baseball, rec_sport_hockey,
  sci_crypt, sci_electronics, sci_med, sci_religion_christian, sci_space, talk_politics_guns,
  talk_politics_mideast, talk_politics_misc, talk_religion_misc,
  brown_creeper, winter_wren, pacific_slope_flycatcher, red_breasted_nuthatch, dark_eyed_junco,
  olive_sided_flycatcher, hermit_thrush, chestnut_backed_chickadee, varied_thrush, hermit_warbler,
  swainsons_thrush, hammonds_flycatcher, western_tanager,
  web1_full, web2_full, web3_full, web4_full, web5_full, web6_full, web7_full, web8_full,
  web9_full,
  mutagenesis1, mutagenesis2,
  ucsb_breast, protein, kidney_igan, scene, thrombin,
  tcga_brca, tcga_kidney, tcga_brca_survival, tcga_kirc_survival, tcga_kirp_survival,
  sival6,
  tcr_brca, tcr_dlbc, tcr_esca, tcr_kirc, tcr_luad, tcr_lusc, tcr_ov, tcr_skcm, tcr_stad, tcr_thym,
  biocreative_function, reuters,
  concept50, distribution50, multiconcept50,
  ]

# Each takes part in the tasks that it serves.
methods: [
  em_dd, mi_svm, milboost, miles, minimax, mind, simple_mil, mild_b, mild_i, apr, diverse_density,
  citation_knn, set_kernel, migraph, auto,
  mean_pool, proportions, trees, bag_size, abmil, clam, dsmil, transmil,
  ]

# TransMIL is slow. Of each family it takes the held-out classification dataset with the fewest bags,
# which is the first listed if several tie, or else the family's only dataset.
only_on:
  transmil: [
    musk2, tiger, corel_historical, rec_motorcycles, olive_sided_flycatcher, web4_full,
    mutagenesis2, ucsb_breast, protein, kidney_igan, scene, thrombin, tcga_kidney, sival6,
    tcr_dlbc, biocreative_function, reuters,
    ]

statistics:
  over: families
  reference: auto
  # What AutoMIL was developed on. The report ranks the other datasets once more, alone.
  development: [
    musk1, fox, african, beach, corel_dogs, mutagenesis1, tcga_brca,
    web1, web1_full, web2_full, web3_full,
    brown_creeper, winter_wren, pacific_slope_flycatcher, red_breasted_nuthatch, dark_eyed_junco,
    alt_atheism, comp_graphics, newsgroups3, comp_sys_ibm_pc_hardware, comp_sys_mac_hardware,
    comp_windows_x, misc_forsale, rec_autos,
    sival6, tcr_brca, tcr_kirc, tcr_luad, tcr_ov,
    ]

experiments:
  bag_size:
    datasets: [
      concept50, distribution50, multiconcept50,
      musk2, alt_atheism, comp_graphics, brown_creeper, mutagenesis1, web1_full, tcga_brca,
      ]
  instances:
    # The Newsgroups that are held out.
    datasets: [
      rec_motorcycles, rec_sport_baseball, rec_sport_hockey, sci_crypt, sci_electronics, sci_med,
      sci_religion_christian, sci_space, talk_politics_guns, talk_politics_mideast,
      talk_politics_misc, talk_religion_misc,
      ]
    methods: [
      em_dd, mi_svm, milboost, miles, mind, simple_mil, mild_i, apr, diverse_density, auto,
      mean_pool, proportions, trees, abmil, clam, dsmil,
      ]
