description: A small ET-SoC-1 card, with two compute shires and the master on a 4 x 4 mesh
include: parts/et-board.yaml

parameters:
  compute_shires: 2
  width: 4
