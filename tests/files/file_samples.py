"""A small file in each format, and a way to compare the models that are read."""

import numpy as np

from mctsplan_envs import TSP, JobShop, Routing

SHOP = [[(0, 3), (1, 2), (2, 12)], [(0, 2), (2, 1), (1, 4)]]
FLEXIBLE = [[{0: 3, 2: 5}, {1: 2}], [{2: 4}, {0: 1, 1: 6}, {1: 17}]]
POINTS = [[0, 0], [3, 4], [6.5, 8], [-2, 10]]
MATRIX = [[0, 2, 3, 5], [2, 0, 7, 11], [3, 7, 0, 13], [5, 11, 13, 0]]
WINDOWS = [[0, 200], [10, 50], [0, 60], [20, 90]]

NODES = "NODE_COORD_SECTION\n1 0 0\n2 3 4\n3 6.5 8\n4 -2 10\n"
LOADS = "DEMAND_SECTION\n1 0\n2 4\n3 5\n4 6\n"
TIMES = "TIME_WINDOW_SECTION\n1 0 200\n2 10 50\n3 0 60\n4 20 90\n"
DEPOT = "DEPOT_SECTION\n1\n-1\nEOF\n"
FLEET = "DIMENSION : 4\nEDGE_WEIGHT_TYPE : EUC_2D\nCAPACITY : 10\n"

SAMPLES = {
    "orlib": "# two jobs\n2 3\n0 3 1 2 2 12\n0 2 2 1 1 4\n",
    "taillard": (
        "Nb of jobs, Nb of Machines, Time seed, Machine seed, Upper bound, Lower bound\n"
        "2 3 11 22 19 17\nTimes\n3 2 12\n2 1 4\nMachines\n1 2 3\n1 3 2\n"
    ),
    "fjs": "2 3 1.4\n2 2 1 3 3 5 1 2 2\n3 1 3 4 2 1 1 2 6 1 2 17\n",
    "tsp": f"NAME : four\nTYPE : TSP\nDIMENSION : 4\nEDGE_WEIGHT_TYPE : EUC_2D\n{NODES}EOF\n",
    "matrix": (
        "NAME: four\nTYPE: TSP\nDIMENSION: 4\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: UPPER_ROW\n"
        "EDGE_WEIGHT_SECTION\n2 3 5\n7 11\n13\nEOF\n"
    ),
    "cvrp": f"NAME : four\nTYPE : CVRP\n{FLEET}{NODES}{LOADS}{DEPOT}",
    "vrptw": f"NAME : 4\nTYPE : VRPTW\n{FLEET}VEHICLES : 2\nSERVICE_TIME : 10\n{NODES}{LOADS}{TIMES}{DEPOT}",
    "solomon": (
        "F4\n\nVEHICLE\nNUMBER     CAPACITY\n  2         10\n\nCUSTOMER\n"
        "CUST NO.  XCOORD.   YCOORD.    DEMAND   READY TIME  DUE DATE   SERVICE   TIME\n\n"
        "    0       0          0          0          0        200          0\n"
        "    1       3          4          4         10         50         10\n"
        "    2     6.5          8          5          0         60         10\n"
        "    3      -2         10          6         20         90         10\n"
    ),
    "board": "3 4 3\nRRGB\nGRGB\nGBBR\n",
}


def content(model):
    """All that a file can say about a model, as plain values."""
    if isinstance(model, JobShop):
        return model.instance.jobs
    if isinstance(model, TSP):
        return model.matrix.tolist()
    if isinstance(model, Routing):
        names = "depot", "demands", "capacity", "windows", "service", "vehicles", "speed"
        return [model.matrix.tolist(), *(np.array(getattr(model.instance, name)).tolist() for name in names)]
    return type(model), model._given
