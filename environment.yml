# conda env create -f environment.yml && conda activate rdmtrack && ./run_all.sh
name: rdmtrack
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pip:
      - -c constraints.txt
      - torch==2.13.0
      - -e .[lab,test]
