# Every benchmark, pinned to one source by checksum: public copies of a dataset differ in
# rounding and bag order, which changes the folds. After an edit, run `make docs`.
version: 1

# `bagspace compare` puts `own_` before a file's name if it is one of these. The name seeds the folds
# and names the results, so the list must not grow.
reserved: [
  musk1, musk2, fox, tiger, elephant, african, beach, ajax_orange, web1, web4, alt_atheism,
  comp_graphics, brown_creeper, winter_wren, mutagenesis1, mutagenesis2, newsgroups3, ucsb_breast,
  protein, corel_dogs, concept25, concept50, distribution25, distribution50, multiconcept25,
  multiconcept50,
]

# A file's address is its source's `url` + its `path`; in a mirror it is `folder`/`path`.
sources:
  pip:
    requirement: mil==1.0.5
    folder: .
  miproblems:
    url: https://raw.githubusercontent.com/pevnak/MIProblems/11621590cc4ad6090daa607b699bf18fa0ee310b/
    folder: MIProblems
  rgmil:
    url: https://raw.githubusercontent.com/LMBDA-design/RGMIL/61ee3bbafc4a6f72206ea75a29cff58399fe74b7/datasets/Benchmark/
    folder: RGMIL
  birds:
    url: https://raw.githubusercontent.com/macarbonneau/MILSurvey/c612d614d945f9f442d7454e288b34369e294e58/Datasets/Birds/
    folder: hja_birdsong
  sival:
    url: https://raw.githubusercontent.com/macarbonneau/MILSurvey/c612d614d945f9f442d7454e288b34369e294e58/Datasets/SIVAL/
    folder: SIVAL
  pilot:
    url: https://raw.githubusercontent.com/CostaLab/PILOT/4eb26b135a2948bbd97436e8057bf387e36ab3a6/Tutorial/Datasets/
    folder: PILOT
  miml:
    url: https://raw.githubusercontent.com/kdis-lab/MIML/571061bc699421af30782bd205fda5c10edcd125/data/
    folder: MIML
  pmir:
    url: https://raw.githubusercontent.com/garydoranjr/pmir/00f74dd96f7f889f47808b8687793d63974bdac1/
    folder: pmir
  mcilboost:
    url: https://raw.githubusercontent.com/junyanz/MCILBoost/5870e57916b7c094a454a1be203e5e4b6d0dcd61/data/
    folder: MCILBoost
  tcr:
    url: https://raw.githubusercontent.com/danyixiong/MIL_Comparative_Study/e68de7e186943a50833acf2339add32ac35b883c/Data_Examples/
    folder: MIL_Comparative_Study
  hipt_tables:
    url: https://raw.githubusercontent.com/mahmoodlab/HIPT/780fafaed2e5b112bc1ed6e78852af1fe6714342/2-Weakly-Supervised-Subtyping/
    folder: HIPT
  hipt_survival:
    url: https://raw.githubusercontent.com/mahmoodlab/HIPT/780fafaed2e5b112bc1ed6e78852af1fe6714342/2-Weakly-Supervised-Survival/
    folder: HIPT
  hipt_slides:
    url: https://raw.githubusercontent.com/mahmoodlab/HIPT/c22f0ecf40fe6bba965e7c79d48808d1cf6a66c8/3-Self-Supervised-Eval/embeddings_slide_lib/vit256mean_tcga_slide_embeddings/
    folder: HIPT/embeddings

# An entry may be a folder. It then has the `names` of its files, or `members`: the table, the column
# and the rows that list them. Its checksum is the SHA-256 of what `sha256sum` prints for those files
# in sorted order.
files:
  wheel:
    source: pip
    path: mil-1.0.5-py3-none-any.whl
    checksum: sha256:6fa58ea7133a90455810a467a87916ebbcbbd886879c6476df6d0e7ea926031f
  fox_data:
    source: miproblems
    path: Fox/data.csv
    checksum: sha256:c1003c683d4fad6b03b39652c6d7c1a73410dfe656a864371231b3726fb6339b
  fox_bagids:
    source: miproblems
    path: Fox/bagids.csv
    checksum: sha256:366d5055be33ac7e2f83374975beae207f11e5194e4afe2948a486c3600b2369
  fox_labels:
    source: miproblems
    path: Fox/labels.csv
    checksum: sha256:06f3e2c676f56de8a6a94be908c3de4bbe9679f96aa70db8e0c195a671a9c55b
  tiger_data:
    source: miproblems
    path: Tiger/data.csv
    checksum: sha256:f225a9604e20ae31d62c5614f6ad6ea7cdea43ea0471fb7a7cb2d0fe9972fc6f
  tiger_bagids:
    source: miproblems
    path: Tiger/bagids.csv
    checksum: sha256:05f0a3a3b9cfc4c331ba16caee443c578c24836c61750f4a2736d2ab2d6cfa9c
  tiger_labels:
    source: miproblems
    path: Tiger/labels.csv
    checksum: sha256:b1dcb7801102c6a85a2b2dabf05f05c2ef4f677f8c0d49ccc1f1e66db1af50c0
  rgmil_web1:
    source: rgmil
    path: web1.mat
    checksum: sha256:2106ecf145f040e4b093d2c5008fdf9fb3be55bef44dfb4e20103c27e7fcfca4
  rgmil_web2:
    source: rgmil
    path: web2.mat
    checksum: sha256:5ea1be31831bb7f75987bea049e326071d859879b00a37bd628b5b273729cb73
  rgmil_web3:
    source: rgmil
    path: web3.mat
    checksum: sha256:067d20aa5101cd9178abf13872d77d4c27ac89b389390d2af1dfddb61af48c97
  rgmil_web4:
    source: rgmil
    path: web4.mat
    checksum: sha256:9ef22f4c631b26ebbcf133cdb8c46f604282d4629916a839fb2e90e1ee69f0d2
  rgmil_web5:
    source: rgmil
    path: web5.mat
    checksum: sha256:7a4f82b37c3f87da73cfb540cde349b5ffe2c87c1cea31c7eefda4c4fb94f63f
  rgmil_web6:
    source: rgmil
    path: web6.mat
    checksum: sha256:29ab2eb8c44c9dd26b4351ca367c41af90f379bdea3f7290924fe787c2f0ccf2
  rgmil_web7:
    source: rgmil
    path: web7.mat
    checksum: sha256:ff67d7cb5f683dd5be6b49166f9b5d9821e31fc10e48237cae52ed1e0a9fcbdf
  rgmil_web8:
    source: rgmil
    path: web8.mat
    checksum: sha256:4915430b5e2944c927e374fc7bdf401b3f1fe7b2641b52b896f7782598e34ad6
  rgmil_web9:
    source: rgmil
    path: web9.mat
    checksum: sha256:1bbf2698079fd2ba29457e315b5199e25c2ddf2a2f783c4b8c9374ef8c0ad564
  rgmil_alt_atheism:
    source: rgmil
    path: alt_atheism.mat
    checksum: sha256:caf7262b0ce83d23a50662c0625f011082c3a4fd71943b91c72e8d3bfbfc84ea
  rgmil_comp_graphics:
    source: rgmil
    path: comp_graphics.mat
    checksum: sha256:ab7fb629a413d95c4c1fef832aac4c16fc0a3e3c74f576260ae4f884e1727fd4
  rgmil_newsgroups3:
    source: rgmil
    path: comp_os_ms-windows_misc.mat
    checksum: sha256:cc5b6e850b2c22e317f1e88a5f2e93e0347cfc615a33ec4111f7dabb5a745e00
  rgmil_comp_sys_ibm_pc_hardware:
    source: rgmil
    path: comp_sys_ibm_pc_hardware.mat
    checksum: sha256:4650df6f15ce4591f748ab38e64d82ee29df5c4f9ee9f473430dcd5069347de6
  rgmil_comp_sys_mac_hardware:
    source: rgmil
    path: comp_sys_mac_hardware.mat
    checksum: sha256:a8d5d2c5ac9152bd8584fa78cfef70baac0db1c3c3d6dd9df76e8deb1e9e2937
  rgmil_comp_windows_x:
    source: rgmil
    path: comp_windows_x.mat
    checksum: sha256:d28e25641d7c17441b4e9ca19bb153ebf38d1a7800db0385c6bacd5f8717157c
  rgmil_misc_forsale:
    source: rgmil
    path: misc_forsale.mat
    checksum: sha256:db9e32cfa49558f28924cb22897d926adcc5501ad41178d98072eb464f1412b8
  rgmil_rec_autos:
    source: rgmil
    path: rec_autos.mat
    checksum: sha256:b0830a784a89bc038306516bb44edadf63c7a62b9bf1f07ad79e3a1888e3464f
  rgmil_rec_motorcycles:
    source: rgmil
    path: rec_motorcycles.mat
    checksum: sha256:a06584352483e3601f4d65fa57b457c42ce05bd30ad1c2d45bd12849acdaea55
  rgmil_rec_sport_baseball:
    source: rgmil
    path: rec_sport_baseball.mat
    checksum: sha256:b46dedf41a94ee554b4de256bf643a2ea9970b0d2c5db6d36662e92a19a80e9e
  rgmil_rec_sport_hockey:
    source: rgmil
    path: rec_sport_hockey.mat
    checksum: sha256:915ac84aaaf776122bf24b0a1b1879774d93b7ec0815f7d0b2fa9bc633b0f8bb
  rgmil_sci_crypt:
    source: rgmil
    path: sci_crypt.mat
    checksum: sha256:85657bb029d9e329cffce02082de42a6303fbe79a339a161bfb2578e5af7f199
  rgmil_sci_electronics:
    source: rgmil
    path: sci_electronics.mat
    checksum: sha256:b141bcbb0cffb8af3c012e2ae72e245a3aba8de1659a236c15e57a3d2ed13cc7
  rgmil_sci_med:
    source: rgmil
    path: sci_med.mat
    checksum: sha256:6ef20c6d2da115177c589da795932c726e4ecd6b1e7d3c9405b73571883d4280
  rgmil_sci_religion_christian:
    source: rgmil
    path: sci_religion_christian.mat
    checksum: sha256:552243649ea13cefcd7bfa556cb01b7b196fb91b09bfbdc9752d8e095b251b62
  rgmil_sci_space:
    source: rgmil
    path: sci_space.mat
    checksum: sha256:dff49b0c63e270a9fe828d30db4db9c9e93b4c205851bd37cc9b26e20f79fe9f
  rgmil_talk_politics_guns:
    source: rgmil
    path: talk_politics_guns.mat
    checksum: sha256:16ab9de42ebd1a622c5263da79bf2a240d960f184e00e786f34b917342c465bb
  rgmil_talk_politics_mideast:
    source: rgmil
    path: talk_politics_mideast.mat
    checksum: sha256:fd80752335b6060c883dd9cd1ac7ca7c3e3dad041974e295fe66be026c44f2b9
  rgmil_talk_politics_misc:
    source: rgmil
    path: talk_politics_misc.mat
    checksum: sha256:d7099a0309cf894819b47bbdc07407b3c39717df3bb166b2ebf4c9bc5cf40292
  rgmil_talk_religion_misc:
    source: rgmil
    path: talk_religion_misc.mat
    checksum: sha256:decd229d3acde5f29276eafab4574a63d3db8c15d7ec54da2aa634d8d2941fa3
  alt_atheism_data:
    source: miproblems
    path: Newsgroups1/data.csv
    checksum: sha256:aea242fe904236e863bd0b28d893f2b2c64b394bda96263a98cc13d7706feee0
  alt_atheism_bagids:
    source: miproblems
    path: Newsgroups1/bagids.csv
    checksum: sha256:f0c71e068bdfdbffd27b6b4f46185df1d29a25eba2911f6b9576e53c0b8933bf
  alt_atheism_labels:
    source: miproblems
    path: Newsgroups1/labels.csv
    checksum: sha256:e698964e9e5d19096a20bf81b6e80262eba7bfce604d4e143b64422c64181ad1
  comp_graphics_data:
    source: miproblems
    path: Newsgroups2/data.csv
    checksum: sha256:a22392dbfaf0e9e055167ee48792cada794da3628821beea61296c9a4c92c25d
  comp_graphics_bagids:
    source: miproblems
    path: Newsgroups2/bagids.csv
    checksum: sha256:03d9d9a650bb80aec0f88fda27588fe4dacf13618869e16a59edb577bc2251aa
  comp_graphics_labels:
    source: miproblems
    path: Newsgroups2/labels.csv
    checksum: sha256:f56c262421567568c861efd4f582c53e9f4b838637194963e34552689cccf848
  winter_wren_data:
    source: miproblems
    path: WinterWren/data.csv
    checksum: sha256:bc206d93a7b559648b294ea7397fb8ca7a12b9e37da5bc77dbd2888a701b1917
  winter_wren_bagids:
    source: miproblems
    path: WinterWren/bagids.csv
    checksum: sha256:1e23dfa900eb570bd9777b65f79436504d945eaf0fa3b5118601caf670dd20b9
  winter_wren_labels:
    source: miproblems
    path: WinterWren/labels.csv
    checksum: sha256:27e3e8f0adc550d2b67bc628d7574eaf3b8bbe78896610d2262caef98cd14179
  mutagenesis1_data:
    source: miproblems
    path: Mutagenesis1/data.csv
    checksum: sha256:eb68dee20ac2667831c25dadb8e222333bd25691c7162e033dc21c3150e4b92e
  mutagenesis1_bagids:
    source: miproblems
    path: Mutagenesis1/bagids.csv
    checksum: sha256:edbbd5617eb77304ca72a0493bc510e429e199df262912080eba04e50425a881
  mutagenesis1_labels:
    source: miproblems
    path: Mutagenesis1/labels.csv
    checksum: sha256:15faf44a4842315fd8cc7cae5db37b4e768c5187293994604fd14e5fc821da49
  mutagenesis2_data:
    source: miproblems
    path: Mutagenesis2/data.csv
    checksum: sha256:48bf3bec3ce496dac6f3c35f5cfde07746d2c77d7657d13f14af153d2d1adbde
  mutagenesis2_bagids:
    source: miproblems
    path: Mutagenesis2/bagids.csv
    checksum: sha256:c8e89182fe52a77dfa78ede94934c91ed948486bcf820611cd34a685be23886b
  mutagenesis2_labels:
    source: miproblems
    path: Mutagenesis2/labels.csv
    checksum: sha256:9ca52a558e8ace487b17ecb33361312719e64b918af8f31de62bc564ddb0a8f8
  newsgroups3_data:
    source: miproblems
    path: Newsgroups3/data.csv
    checksum: sha256:b32ebe14f8c86ee38b9b6eab08d70df984c5d5e78ad4323608a9050ab9d8edb2
  newsgroups3_bagids:
    source: miproblems
    path: Newsgroups3/bagids.csv
    checksum: sha256:1b929447753446600e4973986b313abc137b0d1d9d6b73b6edad8ed4a8b3b739
  newsgroups3_labels:
    source: miproblems
    path: Newsgroups3/labels.csv
    checksum: sha256:41947f5df72d33580ac42e3510ad582d353cc2476b02f13a5c82946bc3cb736c
  ajax_orange_data:
    source: sival
    path: ajaxorange.data
    checksum: git-sha1:63a6c27e4f72fa6350b747cca9421e3ac15d0b66
  birds_features:
    source: birds
    path: hja_birdsong_features.txt
    checksum: sha256:6cd7374a9bd76468b099a3a5e3891e8461ad84a4dfea2c744c0089b73c16d193
  birds_bag_labels:
    source: birds
    path: hja_birdsong_bag_labels.txt
    checksum: sha256:7094a78e759ec5d5565da5d51bab6a495fd528bc123b99e787eefeb276c31ac2
  scene:
    source: miml
    path: miml_03_data.arff
    checksum: sha256:54f216425712b51a52f3e09a0be6ffaddddbc47e0406395f1e9ca288f4f5fd1b
  thrombin:
    source: pmir
    path: thrombin.mat
    checksum: sha256:c6044e6ce46e791ef5fb9f3240eb4157192f74ef4f1aeba9b7447bf140edb9a1
  birds_instance_labels:
    source: birds
    path: hja_birdsong_instance_labels.txt
    checksum: sha256:89203119824f4fd0480b8bc705ef1941c7088fb8bceac74bd9b3e39c88cbe0b6
  kidney_igan:
    source: pilot
    path: Kidney_IgAN_G.h5ad
    checksum: sha256:1501dc1ba58f5e0e3cc3850004a378a7e1a1cae114190111b0eaaed14d4398ba
  sival6:
    source: mcilboost
    path: sival.data
    checksum: sha256:39ebd7c78243b4d4f1db6519fa0eb3e00c8225fc3f2af8f35cd3d23e4d915888
  tcr_brca:
    source: tcr
    path: BRCA2_2_50.txt
    checksum: sha256:06762b223bb7faf0054217e868e7404bc1b7c0352d826037eb0db0db20166d60
  tcr_dlbc:
    source: tcr
    path: DLBC2_2_50.txt
    checksum: sha256:e2ba677055214eab7251586d80c6103484110c5758217b464ab74e0cbdd98f39
  tcr_esca:
    source: tcr
    path: ESCA2_2_50.txt
    checksum: sha256:d21c80295bffbc79d6726cb4e9d404df5f964ecfc6e7b2b7927e346ea39798c7
  tcr_kirc:
    source: tcr
    path: KIRC2_2_50.txt
    checksum: sha256:67dc0e20f1e42bbcde83c468185f88c917ffc71d9e3db69d713e20b3e6637c5f
  tcr_luad:
    source: tcr
    path: LUAD2_2_50.txt
    checksum: sha256:13294b2b7620dac3049657b4e4fb3a9b188dbf1d0010554177140fe69f4a0077
  tcr_lusc:
    source: tcr
    path: LUSC2_2_50.txt
    checksum: sha256:7f5af8b9933a23318d91b3464f67a3782a6c70fa9c8890057de31fb9d7b88d22
  tcr_ov:
    source: tcr
    path: OV2_2_50.txt
    checksum: sha256:883abfdc3a057c96a1938cb83a92dbfe379a2ece3c1c7a8f04369172e2cd5a08
  tcr_skcm:
    source: tcr
    path: SKCM2_2_50.txt
    checksum: sha256:bf960d8326501da93d7d65d38d857cd51222ec950e9304056342c8c96753e4af
  tcr_stad:
    source: tcr
    path: STAD2_2_50.txt
    checksum: sha256:0da3fe72ad00f326697ce7a2ec27db4ebff8aed858f3f87674f28999e705988c
  tcr_thym:
    source: tcr
    path: THYM2_2_50.txt
    checksum: sha256:f003c8047a1ea721089528f487c1cdde4ed07ef4b11b0b7ea26e5128c732a603
  rgmil_function:
    source: rgmil
    path: function.mat
    checksum: sha256:21c25ec7b6eef8aa6fcb5625233848a16c5343e4944f1bac7b7b800941f6074a
  reuters:
    source: miml
    path: miml_text_data.arff
    checksum: sha256:2fa01ded03924c613bff32d70701177efad18bf4081e64ada6cc68d8e33fad25
  tcga_brca_table:
    source: hipt_tables
    path: dataset_csv/tcga_brca_subset.csv.zip
    checksum: sha256:695cb61de9795d6a0ffba18b81c28f5556d07ef8314cc95276a10d8818544636
  tcga_brca_slides:
    source: hipt_slides
    path: ""
    checksum: sha256:614335cbefa31b5fd1103daf8de802c939e27add3ccb6f4f76175513698c636b
    members:
      table: tcga_brca_table
      column: slide_id
      suffix: .pt
      where: {oncotree_code: [IDC, ILC]}
  tcga_kidney_table:
    source: hipt_tables
    path: dataset_csv/tcga_kidney_subset.csv.zip
    checksum: sha256:e137f5bdef7f569e416703b2201f1544578c3fbd9feaf25ad359bf997f459405
  tcga_kidney_slides:
    source: hipt_slides
    path: ""
    checksum: sha256:231925ffb1334d49ed23f5029492ad44bfb498b94e1b111c7c0ae9b9a219c8f7
    members:
      table: tcga_kidney_table
      column: slide_id
      suffix: .pt
      where: {oncotree_code: [CCRCC, PRCC, CHRCC]}
  tcga_brca_splits:
    source: hipt_tables
    path: splits/10foldcv_subtype/tcga_brca
    checksum: sha256:952deddce277faa6ccbf19844e11a7c6c0b5bdcea61f93ee9a5baf466e5cfe65
    names: &ten_splits [
      splits_0.csv, splits_1.csv, splits_2.csv, splits_3.csv, splits_4.csv,
      splits_5.csv, splits_6.csv, splits_7.csv, splits_8.csv, splits_9.csv]
  tcga_kidney_splits:
    source: hipt_tables
    path: splits/10foldcv_subtype/tcga_kidney
    checksum: sha256:036aaa3e970e318c6b136e1ab7423ed7023af0d1d03b54daa0aebe1ccf7a0c66
    names: *ten_splits
  tcga_brca_survival_splits:
    source: hipt_survival
    path: splits/5foldcv/tcga_brca
    checksum: sha256:98fcc879333d64c76f0a51e37fcbfe2ca81742d2ad914d55238e6ed3a276e7e6
    names: &five_splits [splits_0.csv, splits_1.csv, splits_2.csv, splits_3.csv, splits_4.csv]
  tcga_kirc_survival_splits:
    source: hipt_survival
    path: splits/5foldcv/tcga_kirc
    checksum: sha256:1d30ff426d244ee9bb874a1fa68c646602b6717b675a61a3c629a4b28eeccb71
    names: *five_splits
  tcga_kirp_survival_splits:
    source: hipt_survival
    path: splits/5foldcv/tcga_kirp
    checksum: sha256:56a662096a4710aad06bd240c6753d949fb03e401aa21400a274910daf5e171b
    names: *five_splits

# What tables call each family, in their order, and the kind of its features, which decides
# whether a study z-scores them.
families:
  musk: {title: Musk, feature_kind: measurements}
  animals: {title: Animals, feature_kind: measurements}
  corel: {title: Corel, feature_kind: measurements}
  sival: {title: SIVAL, feature_kind: measurements}
  newsgroups: {title: Newsgroups, feature_kind: counts} # TF-IDF weights
  birds: {title: Birds, feature_kind: measurements}
  web: {title: Web, feature_kind: counts}
  mutagenesis: {title: Mutagenesis, feature_kind: measurements}
  ucsb_breast: {title: UCSB Breast, feature_kind: measurements}
  protein: {title: Protein, feature_kind: measurements}
  kidney_igan: {title: Kidney IgAN, feature_kind: measurements}
  tcga: {title: TCGA, feature_kind: embeddings}
  scene: {title: Scene, feature_kind: measurements}
  thrombin: {title: Thrombin, feature_kind: measurements}
  # The last feature is a logarithm of a count, and so has another unit than the first 30.
  tcr: {title: T-cell receptors, feature_kind: measurements}
  biocreative: {title: Biocreative, feature_kind: counts}
  reuters: {title: Reuters, feature_kind: counts}
  artificial: {title: Artificial, feature_kind: measurements}

# The fields of a dataset. `<<` copies from another entry the fields that this one leaves out.
#   title, credit     Its name in print, and who made it.
#   family            Datasets of one family share their bags, or were made in the same way.
#   task              Needed unless it is classification.
#   counts            [positive bags, negative bags, instances, features]. With more classes it
#                     starts with a count for each of `classes`, and in other tasks with all bags.
#   labels, events    The number of bags with each label, or of bags that are not censored.
#   untested          It has never been downloaded, so its counts are approximate.
#   mind_scale        `standard` if MInD gets z-scores under the MInD paper's conventions.
#   layout, files     The reader in datasets/load.py, and its files. The layout `wheel` also needs a
#                     `member`, and `artificial` a `problem`.
#   classes, read     For the layout `cohort`: the classes to keep, with the positive one first, and
#                     further options of `read_dataset`. Its files after the first are label tables.
#   sparse            Keep the features of a `wheel` or `rgmil` file in a sparse matrix.
#   count_parts       For a sparse `rgmil` file, the number of bags in each part whose word counts
#                     are restored. Bags after the last part are left out.
#   positive_ids      A range of bag ids, or a list of ranges, that replaces the file's labels.
#   sorted_by_class   The bags come in the order of `classes`, which replace the file's labels.
#   has_copies        Some bags are identical. Loading puts each set of them in one group.
#   training_bags     The makers' training set is this many bags from the start.
#   splits            The `folder` of the makers' splits, and the column of bags that is `tested`.
#   second_source     What the labels are checked against, or null. Every real dataset must say.
#     counts          The `positive` and `negative` bags, and `by` whom they are reported.
#     copy            Another copy's `name`, its `files` if they are pinned, and its `labels`: the
#                     first 16 hex digits of the SHA-256 of its 0s and 1s, in the order of our bags.
#   instance_label_files, species, label_column_of, concept_labels
#                     Where its instance labels come from. In the layout `birds`, `species` also
#                     chooses the bags' label.
#   instance_labels_on_request
#                     The experiment `instances` uses it only if the config names it there.
datasets:
  musk1:
    title: Musk1
    family: musk
    credit: Dietterich, Lathrop and Lozano-Pérez (1997)
    counts: [47, 45, 476, 166]
    layout: wheel
    files: [wheel]
    member: musk1
    second_source:
      counts: {positive: 47, negative: 45, by: &paper the MInD paper}
      copy:
        name: MILSurvey's C4.5 file
        labels: "016ced3e3d9ae747"
  musk2:
    title: Musk2
    family: musk
    credit: Dietterich, Lathrop and Lozano-Pérez (1997)
    counts: [39, 63, 6598, 166]
    layout: wheel
    files: [wheel]
    member: musk2
    second_source:
      counts: {positive: 39, negative: 63, by: *paper}
  fox:
    title: Fox
    family: animals
    credit: Andrews, Tsochantaridis and Hofmann (2002)
    counts: [100, 100, 1320, 230]
    layout: miproblems
    files: [fox_data, fox_bagids, fox_labels]
    second_source:
      counts: {positive: 100, negative: 100, by: *paper}
      copy:
        name: MILSurvey's PRTools file
        labels: "8792c664d4f2b484"
  tiger:
    title: Tiger
    family: animals
    credit: Andrews, Tsochantaridis and Hofmann (2002)
    counts: [100, 100, 1220, 230]
    layout: miproblems
    files: [tiger_data, tiger_bagids, tiger_labels]
    second_source:
      counts: {positive: 100, negative: 100, by: *paper}
  elephant:
    title: Elephant
    family: animals
    credit: Andrews, Tsochantaridis and Hofmann (2002)
    counts: [100, 100, 1391, 230]
    layout: wheel
    files: [wheel]
    member: elephant
    second_source:
      counts: {positive: 100, negative: 100, by: *paper}
  african:
    title: African
    family: corel
    credit: Chen, Bi and Wang (2006)
    counts: [100, 1900, 7947, 9]
    layout: wheel
    files: [wheel]
    member: corel_dogs
    positive_ids: [101, 200]
    second_source:
      counts: {positive: 100, negative: 1900, by: *paper}
  beach:
    title: Beach
    family: corel
    credit: Chen, Bi and Wang (2006)
    counts: [100, 1900, 7947, 9]
    layout: wheel
    files: [wheel]
    member: corel_dogs
    positive_ids: [201, 300]
    second_source:
      counts: {positive: 100, negative: 1900, by: *paper}
  ajax_orange:
    title: AjaxOrange
    family: sival
    credit: Rahmani, Goldman, Zhang, Krettek and Fritts (2005); Settles, Craven and Ray (2008)
    counts: [60, 1440, 47414, 30]
    mind_scale: standard
    layout: c45
    files: [ajax_orange_data]
    untested: true # The counts are approximate.
    second_source:
      counts: {positive: 60, negative: 1440, by: *paper}
  alt_atheism:
    title: alt.atheism
    family: newsgroups
    credit: Zhou, Sun and Li (2009)
    counts: [50, 50, 5443, 200]
    layout: miproblems
    files: [alt_atheism_data, alt_atheism_bagids, alt_atheism_labels]
    label_column_of: rgmil_alt_atheism
    # Configs that list the Newsgroups for their bags alone must not gain an experiment on them.
    instance_labels_on_request: true
    second_source:
      counts: {positive: 50, negative: 50, by: *paper}
      copy:
        name: RGMIL
        files: [rgmil_alt_atheism]
        labels: "fbc24f17815bb085"
  comp_graphics:
    title: comp.graphics
    family: newsgroups
    credit: Zhou, Sun and Li (2009)
    counts: [49, 51, 3094, 200]
    layout: miproblems
    files: [comp_graphics_data, comp_graphics_bagids, comp_graphics_labels]
    label_column_of: rgmil_comp_graphics
    instance_labels_on_request: true
    # MIProblems calls bags 1 to 50 positive, but bag 43 has no positive instance.
    positive_ids: [[1, 42], [44, 50]]
    second_source:
      counts: {positive: 49, negative: 51, by: *paper}
      copy:
        name: RGMIL
        files: [rgmil_comp_graphics]
        labels: "e230be27d5e6c55d"
  brown_creeper:
    title: Brown Creeper
    family: birds
    credit: Briggs, Fern and Raich (2012)
    counts: [197, 351, 10232, 38]
    mind_scale: standard
    layout: wheel
    files: [wheel]
    member: birds_brown_creeper
    # The wheel calls bags 1 to 197 positive, which is wrong for 142 bags. These ranges are the
    # recordings for which hja_birdsong_bag_labels.txt lists the species.
    positive_ids: [
      [1, 3], [5, 5], [7, 8], [10, 12], [14, 15], [17, 20], [25, 25], [28, 33], [35, 48],
      [52, 53], [55, 119], [121, 123], [127, 129], [136, 150], [156, 156], [158, 158], [229, 229],
      [430, 430], [434, 434], [436, 437], [439, 439], [445, 447], [461, 462], [464, 464],
      [466, 467], [469, 470], [472, 473], [476, 477], [479, 484], [486, 492], [494, 495],
      [498, 499], [501, 503], [505, 506], [508, 517], [519, 520], [525, 526], [528, 534],
      [536, 537], [541, 542], [545, 548]]
    species: 1
    instance_label_files: [birds_features, birds_instance_labels]
    second_source:
      counts: {positive: 197, negative: 351, by: *paper}
      copy:
        name: hja_birdsong
        files: [birds_features, birds_bag_labels]
        labels: "07c9f21f3d312f2a"
  winter_wren:
    title: Winter Wren
    family: birds
    credit: Briggs, Fern and Raich (2012)
    counts: [109, 439, 10232, 38]
    mind_scale: standard
    layout: miproblems
    files: [winter_wren_data, winter_wren_bagids, winter_wren_labels]
    species: 2
    instance_label_files: [birds_features, birds_instance_labels]
    second_source:
      counts: {positive: 109, negative: 439, by: *paper}
      copy:
        name: hja_birdsong
        files: [birds_features, birds_bag_labels]
        labels: "d308e63bca5a25f1"
  web1:
    title: Web1
    family: web
    credit: Zhou, Jiang and Li (2005)
    counts: [17, 58, 2212, 5863]
    mind_scale: standard
    layout: wheel
    files: [wheel]
    member: web_recommendation_1
    sparse: true
    # The wheel calls bags 1 to 21 positive, which is wrong for 28 bags. These are RGMIL's labels.
    positive_ids: [
      [1, 1], [8, 9], [16, 16], [21, 22], [39, 39], [57, 57], [60, 62], [65, 67], [71, 71],
      [73, 74]]
    second_source:
      counts: {positive: 17, negative: 58, by: &makers the makers' table}
      copy:
        name: RGMIL
        files: [rgmil_web1]
        labels: "aabf141af837dc39"
  web4:
    title: Web4
    family: web
    credit: Zhou, Jiang and Li (2005)
    counts: [55, 20, 2291, 6059]
    mind_scale: standard
    layout: rgmil
    files: [rgmil_web4]
    sparse: true
    count_parts: [75]
    second_source: null # The makers count 56 positive bags.
  mutagenesis1:
    title: Mutagenesis1
    family: mutagenesis
    credit: Srinivasan, Muggleton and King (1995)
    counts: [125, 63, 10486, 7]
    mind_scale: standard
    layout: miproblems
    files: [mutagenesis1_data, mutagenesis1_bagids, mutagenesis1_labels]
    has_copies: true
    second_source: null
  mutagenesis2:
    title: Mutagenesis2
    family: mutagenesis
    credit: Srinivasan, Muggleton and King (1995)
    counts: [13, 29, 2132, 7]
    mind_scale: standard
    layout: miproblems
    files: [mutagenesis2_data, mutagenesis2_bagids, mutagenesis2_labels]
    has_copies: true
    second_source: null
  newsgroups3:
    title: Newsgroups3
    family: newsgroups
    credit: Zhou, Sun and Li (2009)
    counts: [50, 50, 5175, 200]
    layout: miproblems
    files: [newsgroups3_data, newsgroups3_bagids, newsgroups3_labels]
    label_column_of: rgmil_newsgroups3
    instance_labels_on_request: true
    second_source:
      copy:
        name: RGMIL
        files: [rgmil_newsgroups3]
        labels: "fbc24f17815bb085"
  ucsb_breast:
    title: UCSB Breast
    family: ucsb_breast
    credit: Kandemir, Zhang and Hamprecht (2014)
    counts: [26, 32, 2002, 708]
    mind_scale: standard
    layout: wheel
    files: [wheel]
    member: ucsb_breast_cancer
    second_source: null
  protein:
    title: Protein
    family: protein
    credit: Tao, Scott, Vinodchandran and Osugi (2004)
    counts: [25, 168, 26611, 9]
    mind_scale: standard
    layout: wheel
    files: [wheel]
    member: protein
    second_source: null
  corel_dogs: &corel
    title: Corel Dogs
    family: corel
    credit: Chen, Bi and Wang (2006)
    counts: [100, 1900, 7947, 9]
    layout: wheel
    files: [wheel]
    member: corel_dogs
    second_source: null
  web1_full: &web
    title: Web1 (113 bags)
    family: web
    credit: Zhou, Jiang and Li (2005)
    counts: [21, 92, 3423, 5863]
    mind_scale: standard
    layout: rgmil
    files: [rgmil_web1]
    sparse: true
    count_parts: [75, 38]
    training_bags: 75
    second_source:
      counts: {positive: 21, negative: 92, by: *paper}
  web2_full:
    <<: *web
    title: Web2 (113 bags)
    counts: [21, 92, 3423, 6519]
    files: [rgmil_web2]
    second_source:
      counts: {positive: 21, negative: 92, by: *makers}
  web3_full:
    <<: *web
    title: Web3 (113 bags)
    counts: [21, 92, 3423, 6306]
    files: [rgmil_web3]
    second_source:
      counts: {positive: 21, negative: 92, by: *makers}
  web4_full:
    title: Web4 (113 bags)
    family: web
    credit: Zhou, Jiang and Li (2005)
    counts: [88, 25, 3423, 6059]
    mind_scale: standard
    layout: rgmil
    files: [rgmil_web4]
    sparse: true
    count_parts: [75, 38]
    training_bags: 75
    # The makers' counts would follow if bag 75 were positive in Web4, 5 and 6, and bag 113 in Web5
    # and 7, as those pages are in the sister sets. Each is the last bag of a part.
    second_source: null # The makers count 89 positive bags, and the MInD paper 87.
  web5_full:
    <<: *web
    title: Web5 (113 bags)
    counts: [87, 26, 3423, 6407]
    files: [rgmil_web5]
    second_source: null # The makers count 89 positive bags.
  web6_full:
    <<: *web
    title: Web6 (113 bags)
    counts: [88, 25, 3423, 6417]
    files: [rgmil_web6]
    second_source: null # The makers count 89 positive bags.
  web7_full:
    <<: *web
    title: Web7 (113 bags)
    counts: [54, 59, 3423, 6450]
    files: [rgmil_web7]
    second_source: null # The makers count 55 positive bags.
  web8_full:
    <<: *web
    title: Web8 (113 bags)
    counts: [55, 58, 3423, 5999]
    files: [rgmil_web8]
    second_source:
      counts: {positive: 55, negative: 58, by: *makers}
  web9_full:
    <<: *web
    title: Web9 (113 bags)
    counts: [55, 58, 3423, 6279]
    files: [rgmil_web9]
    second_source:
      counts: {positive: 55, negative: 58, by: *makers}
  comp_sys_ibm_pc_hardware: &newsgroup
    title: comp.sys.ibm.pc.hardware
    family: newsgroups
    credit: Zhou, Sun and Li (2009)
    counts: [49, 51, 4827, 200]
    layout: rgmil
    files: [rgmil_comp_sys_ibm_pc_hardware]
    label_column_of: rgmil_comp_sys_ibm_pc_hardware
    instance_labels_on_request: true
    second_source: null
  comp_sys_mac_hardware:
    <<: *newsgroup
    title: comp.sys.mac.hardware
    counts: [50, 50, 4473, 200]
    files: [rgmil_comp_sys_mac_hardware]
    label_column_of: rgmil_comp_sys_mac_hardware
  comp_windows_x:
    <<: *newsgroup
    title: comp.windows.x
    counts: [49, 51, 3110, 200]
    files: [rgmil_comp_windows_x]
    label_column_of: rgmil_comp_windows_x
  misc_forsale:
    <<: *newsgroup
    title: misc.forsale
    counts: [50, 50, 5306, 200]
    files: [rgmil_misc_forsale]
    label_column_of: rgmil_misc_forsale
  rec_autos:
    <<: *newsgroup
    title: rec.autos
    counts: [50, 50, 3458, 200]
    files: [rgmil_rec_autos]
    label_column_of: rgmil_rec_autos
  rec_motorcycles:
    <<: *newsgroup
    title: rec.motorcycles
    counts: [50, 50, 4730, 200]
    files: [rgmil_rec_motorcycles]
    label_column_of: rgmil_rec_motorcycles
  rec_sport_baseball:
    <<: *newsgroup
    title: rec.sport.baseball
    counts: [50, 50, 3358, 200]
    files: [rgmil_rec_sport_baseball]
    label_column_of: rgmil_rec_sport_baseball
  rec_sport_hockey:
    <<: *newsgroup
    title: rec.sport.hockey
    counts: [50, 50, 1982, 200]
    files: [rgmil_rec_sport_hockey]
    label_column_of: rgmil_rec_sport_hockey
  sci_crypt:
    <<: *newsgroup
    title: sci.crypt
    counts: [50, 50, 4284, 200]
    files: [rgmil_sci_crypt]
    label_column_of: rgmil_sci_crypt
  sci_electronics:
    <<: *newsgroup
    title: sci.electronics
    counts: [47, 53, 3192, 200]
    files: [rgmil_sci_electronics]
    label_column_of: rgmil_sci_electronics
  sci_med:
    <<: *newsgroup
    title: sci.med
    counts: [50, 50, 3045, 200]
    files: [rgmil_sci_med]
    label_column_of: rgmil_sci_med
  sci_religion_christian:
    <<: *newsgroup
    title: sci.religion.christian
    counts: [50, 50, 4677, 200]
    files: [rgmil_sci_religion_christian]
    label_column_of: rgmil_sci_religion_christian
  sci_space:
    <<: *newsgroup
    title: sci.space
    counts: [50, 50, 3655, 200]
    files: [rgmil_sci_space]
    label_column_of: rgmil_sci_space
  talk_politics_guns:
    <<: *newsgroup
    title: talk.politics.guns
    counts: [50, 50, 3558, 200]
    files: [rgmil_talk_politics_guns]
    label_column_of: rgmil_talk_politics_guns
  talk_politics_mideast:
    <<: *newsgroup
    title: talk.politics.mideast
    counts: [50, 50, 3376, 200]
    files: [rgmil_talk_politics_mideast]
    label_column_of: rgmil_talk_politics_mideast
  talk_politics_misc:
    <<: *newsgroup
    title: talk.politics.misc
    counts: [50, 50, 4788, 200]
    files: [rgmil_talk_politics_misc]
    label_column_of: rgmil_talk_politics_misc
  talk_religion_misc:
    <<: *newsgroup
    title: talk.religion.misc
    counts: [49, 51, 4606, 200]
    files: [rgmil_talk_religion_misc]
    label_column_of: rgmil_talk_religion_misc
  pacific_slope_flycatcher: &bird
    title: Pacific-slope Flycatcher
    family: birds
    credit: Briggs, Fern and Raich (2012)
    counts: [165, 383, 10232, 38]
    mind_scale: standard
    layout: birds
    files: [birds_features, birds_bag_labels]
    species: 3
    instance_label_files: [birds_features, birds_instance_labels]
    second_source: null
  red_breasted_nuthatch:
    <<: *bird
    title: Red-breasted Nuthatch
    counts: [82, 466, 10232, 38]
    species: 4
  dark_eyed_junco:
    <<: *bird
    title: Dark-eyed Junco
    counts: [20, 528, 10232, 38]
    species: 5
  olive_sided_flycatcher:
    <<: *bird
    title: Olive-sided Flycatcher
    counts: [90, 458, 10232, 38]
    species: 6
  hermit_thrush:
    <<: *bird
    title: Hermit Thrush
    counts: [15, 533, 10232, 38]
    species: 7
  chestnut_backed_chickadee:
    <<: *bird
    title: Chestnut-backed Chickadee
    counts: [117, 431, 10232, 38]
    species: 8
  varied_thrush:
    <<: *bird
    title: Varied Thrush
    counts: [89, 459, 10232, 38]
    species: 9
  hermit_warbler:
    <<: *bird
    title: Hermit Warbler
    counts: [63, 485, 10232, 38]
    species: 10
  swainsons_thrush:
    <<: *bird
    title: Swainson's Thrush
    counts: [79, 469, 10232, 38]
    species: 11
  hammonds_flycatcher:
    <<: *bird
    title: Hammond's Flycatcher
    counts: [103, 445, 10232, 38]
    species: 12
  western_tanager:
    <<: *bird
    title: Western Tanager
    counts: [46, 502, 10232, 38]
    species: 13
  corel_historical: {<<: *corel, title: Corel Historical, positive_ids: [301, 400]}
  corel_buses: {<<: *corel, title: Corel Buses, positive_ids: [401, 500]}
  corel_dinosaurs: {<<: *corel, title: Corel Dinosaurs, positive_ids: [501, 600]}
  corel_elephants: {<<: *corel, title: Corel Elephants, positive_ids: [601, 700]}
  corel_flowers: {<<: *corel, title: Corel Flowers, positive_ids: [701, 800]}
  corel_horses: {<<: *corel, title: Corel Horses, positive_ids: [801, 900]}
  corel_mountains: {<<: *corel, title: Corel Mountains, positive_ids: [901, 1000]}
  corel_food: {<<: *corel, title: Corel Food, positive_ids: [1001, 1100]}
  corel_lizards: {<<: *corel, title: Corel Lizards, positive_ids: [1101, 1200]}
  corel_fashion: {<<: *corel, title: Corel Fashion, positive_ids: [1201, 1300]}
  corel_sunset: {<<: *corel, title: Corel Sunset, positive_ids: [1301, 1400]}
  corel_cars: {<<: *corel, title: Corel Cars, positive_ids: [1401, 1500]}
  corel_waterfalls: {<<: *corel, title: Corel Waterfalls, positive_ids: [1501, 1600]}
  corel_antique: {<<: *corel, title: Corel Antique, positive_ids: [1601, 1700]}
  corel_battleships: {<<: *corel, title: Corel Battleships, positive_ids: [1701, 1800]}
  corel_skiing: {<<: *corel, title: Corel Skiing, positive_ids: [1801, 1900]}
  corel_desserts: {<<: *corel, title: Corel Desserts, positive_ids: [1901, 2000]}
  corel20:
    <<: *corel
    title: Corel (20 classes)
    counts: [100, 100, 100, 100, 100, 100, 100, 100, 100, 100,
             100, 100, 100, 100, 100, 100, 100, 100, 100, 100, 7947, 9]
    # The wheel has moved its positive class, the dogs, from the eleventh place to the first.
    classes: [dogs, african, beach, historical, buses, dinosaurs, elephants, flowers, horses, mountains,
              food, lizards, fashion, sunset, cars, waterfalls, antique, battleships, skiing, desserts]
    sorted_by_class: true
  kidney_igan:
    title: Kidney IgAN
    family: kidney_igan
    credit: Joodaki and others (2024), from the VALIGA cohort
    counts: [400, 177, 57, 24227, 14]
    classes: [">60", 30-60, <30]
    mind_scale: standard
    layout: cohort
    files: [kidney_igan]
    read: {bag: sampleID, label: status}
    second_source: null
  tcga_brca:
    title: TCGA breast
    family: tcga
    credit: &hipt Chen and others (2022), from slides of The Cancer Genome Atlas
    counts: [149, 726, 25986, 192]
    classes: [ILC, IDC]
    mind_scale: standard
    layout: cohort
    files: [tcga_brca_slides, tcga_brca_table]
    # The two sets share a folder, so the other's slides may lie there without a row.
    read: &subtypes {label: oncotree_code, group: case_id, keep: matched}
    splits: {folder: tcga_brca_splits, tested: test}
    second_source: null
  tcga_kidney:
    title: TCGA kidney
    family: tcga
    credit: *hipt
    counts: [498, 289, 118, 37728, 192]
    classes: [CCRCC, PRCC, CHRCC]
    mind_scale: standard
    layout: cohort
    files: [tcga_kidney_slides, tcga_kidney_table]
    read: *subtypes
    splits: {folder: tcga_kidney_splits, tested: test}
    second_source: null
  tcga_brca_survival: &survival
    title: TCGA breast (survival)
    family: tcga
    credit: *hipt
    task: survival
    counts: [694, 21801, 192]
    events: 100
    classes: [IDC]
    mind_scale: standard
    layout: cohort
    files: [tcga_brca_slides, tcga_brca_table]
    read: {label: oncotree_code, time: survival_months, censored: censorship, merge_by: case_id,
           keep: matched}
    splits: {folder: tcga_brca_survival_splits, tested: val}
    second_source: null
  tcga_kirc_survival:
    <<: *survival
    title: TCGA clear cell kidney (survival)
    counts: [492, 20598, 192]
    events: 166
    classes: [CCRCC]
    files: [tcga_kidney_slides, tcga_kidney_table]
    splits: {folder: tcga_kirc_survival_splits, tested: val}
  tcga_kirp_survival:
    <<: *survival
    title: TCGA papillary kidney (survival)
    counts: [267, 12303, 192]
    events: 41
    classes: [PRCC]
    files: [tcga_kidney_slides, tcga_kidney_table]
    splits: {folder: tcga_kirp_survival_splits, tested: val}
  birds:
    title: Birds
    family: birds
    credit: Briggs, Fern and Raich (2012)
    task: multilabel
    counts: [548, 10232, 38]
    labels: {BRCR: 197, WIWR: 109, PSFL: 165, RBNU: 82, DEJU: 20, OSFL: 90, HETH: 15,
             CBCH: 117, VATH: 89, HEWA: 63, SWTH: 79, HAFL: 103, WETA: 46}
    mind_scale: standard
    layout: birds
    files: [birds_features, birds_bag_labels]
    second_source: null
  scene:
    title: Scene
    family: scene
    credit: Zhou and Zhang (2007)
    task: multilabel
    counts: [2000, 18000, 15]
    labels: {desert: 409, mountains: 458, sea: 580, sunset: 465, trees: 560}
    mind_scale: standard
    layout: several_labels
    files: [scene]
    second_source: null
  thrombin:
    title: Thrombin
    family: thrombin
    credit: As kept by Doran, in the repository pmir
    task: regression
    counts: [40, 1128, 7]
    mind_scale: standard
    layout: pmir
    files: [thrombin]
    second_source: null
  sival6_object4: &sival6
    title: SIVAL object 4
    family: sival
    credit: Rahmani, Goldman, Zhang, Krettek and Fritts (2005); this copy by Zhu
    counts: [60, 300, 11410, 30]
    mind_scale: standard
    layout: mcilboost
    files: [sival6]
    # SIVAL numbers its pictures by object, 60 of each. The file's own label joins three objects.
    positive_ids: [181, 240]
    second_source: null
  sival6_object7: {<<: *sival6, title: SIVAL object 7, positive_ids: [361, 420]}
  sival6_object10: {<<: *sival6, title: SIVAL object 10, positive_ids: [541, 600]}
  sival6_object13: {<<: *sival6, title: SIVAL object 13, positive_ids: [721, 780]}
  sival6_object16: {<<: *sival6, title: SIVAL object 16, positive_ids: [901, 960]}
  sival6_object20: {<<: *sival6, title: SIVAL object 20, positive_ids: [1141, 1200]}
  sival6:
    title: SIVAL (6 objects)
    family: sival
    credit: Rahmani, Goldman, Zhang, Krettek and Fritts (2005); this copy by Zhu
    counts: [60, 60, 60, 60, 60, 60, 11410, 30]
    classes: [object4, object7, object10, object13, object16, object20]
    sorted_by_class: true
    mind_scale: standard
    layout: mcilboost
    files: [sival6]
    second_source: null
  tcr_brca: &tcr
    title: TCR BRCA
    family: tcr
    credit: Xiong, Zhang, Wang and Wang (2021), from samples of The Cancer Genome Atlas
    counts: [202, 202, 2255, 31]
    mind_scale: standard
    layout: tcr
    files: [tcr_brca]
    has_copies: true
    second_source: null
  tcr_dlbc:
    {<<: *tcr, title: TCR DLBC, counts: [45, 45, 1063, 31], files: [tcr_dlbc], has_copies: false}
  tcr_esca:
    {<<: *tcr, title: TCR ESCA, counts: [166, 166, 3380, 31], files: [tcr_esca], has_copies: false}
  tcr_kirc:
    {<<: *tcr, title: TCR KIRC, counts: [202, 202, 2518, 31], files: [tcr_kirc]}
  tcr_luad:
    {<<: *tcr, title: TCR LUAD, counts: [202, 202, 1974, 31], files: [tcr_luad]}
  tcr_lusc:
    {<<: *tcr, title: TCR LUSC, counts: [202, 202, 1622, 31], files: [tcr_lusc]}
  tcr_ov:
    {<<: *tcr, title: TCR OV, counts: [202, 202, 3670, 31], files: [tcr_ov]}
  tcr_skcm:
    {<<: *tcr, title: TCR SKCM, counts: [202, 202, 2515, 31], files: [tcr_skcm]}
  tcr_stad:
    {<<: *tcr, title: TCR STAD, counts: [202, 202, 7401, 31], files: [tcr_stad]}
  tcr_thym:
    {<<: *tcr, title: TCR THYM, counts: [108, 108, 3277, 31], files: [tcr_thym], has_copies: false}
  biocreative_function:
    title: Biocreative function
    family: biocreative
    credit: Ray and Craven (2005)
    counts: [443, 4799, 55536, 200]
    layout: rgmil
    files: [rgmil_function]
    has_copies: true
    second_source: null
  reuters:
    title: Reuters
    family: reuters
    credit: Zhang and Zhou (2008), from Reuters-21578
    task: multilabel
    counts: [2000, 7119, 243]
    labels: {label1: 831, label2: 482, label3: 299, label4: 153, label5: 128, label6: 154, label7: 261}
    layout: several_labels
    files: [reuters]
    has_copies: true
    second_source: null
  concept25:
    title: Concept 25
    family: artificial
    credit: After Cheplygina, Tax and Loog (2015)
    counts: [25, 25, 1500, 2]
    layout: artificial
    problem: concept
    concept_labels: true
  concept50:
    title: Concept 50
    family: artificial
    credit: After Cheplygina, Tax and Loog (2015)
    counts: [50, 50, 3000, 2]
    layout: artificial
    problem: concept
    concept_labels: true
  distribution25:
    title: Distribution 25
    family: artificial
    credit: After Cheplygina, Tax and Loog (2015)
    counts: [25, 25, 1500, 2]
    layout: artificial
    problem: distribution
  distribution50:
    title: Distribution 50
    family: artificial
    credit: After Cheplygina, Tax and Loog (2015)
    counts: [50, 50, 3000, 2]
    layout: artificial
    problem: distribution
  multiconcept25:
    title: Multi-concept 25
    family: artificial
    credit: After Cheplygina, Tax and Loog (2015)
    counts: [25, 25, 500, 2]
    layout: artificial
    problem: multiconcept
    concept_labels: true
  multiconcept50:
    title: Multi-concept 50
    family: artificial
    credit: After Cheplygina, Tax and Loog (2015)
    counts: [50, 50, 1000, 2]
    layout: artificial
    problem: multiconcept
    concept_labels: true
