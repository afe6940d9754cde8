"""The triangles that marching cubes puts into a cube of eight voxels, for each way of filling it.

A cube's case has bit 4 x slice + 2 x row + column set for each corner in the region. Many cases can be
triangulated in more than one way. These are the ways that reproduce pyradiomics' areas and volumes,
found by trying each against them. Cases 128 to 254 are the complements of these, turned inside out.
"""

from itertools import combinations, product

import numpy as np

CORNERS = np.array(list(product((0, 1), repeat=3)))
_EDGE_MIDDLES = np.array([(a + b) / 2 for a, b in combinations(CORNERS, 2) if np.abs(a - b).sum() == 1])

# A word for each case from 1, and in it three edges in hexadecimal for each triangle.
_WORDS = """
102 034 132342 516 506026 034516 536346426 357 102357 054574 152572742 317167 307027267 014164674 427267 892
109089 034892 139349489 516892 508586896 034516892 536346486896 357892 109089357 054574892 159574549489
317167892 307089097967 014164674892 894964674 a84 102a84 0383a8 13a1a2a82 516a84 506026a84 0383a8516
5363a8386826 357a84 102357a84 0585787a8 1525727a2a82 317167a84 307027267a84 0181671787a8 a87827267 a94924
10a04a1a9 0323a9392 1393a9 516a94924 5060464a6a96 0323a9392516 5363a9396 357a94924 10a04a1a9357 0525727a2a92
15a57a1a9 317167a94924 30704a0a9096067 01606707a0a9092 a97967 9b6 10602b29b0b6 0349b6 13b34b42b29b1b6 51b19b
50b02b29b 0141949b4b54534 53b34232b29b 3595693979b7 3070272979b7156 0595690949b7974 1569b2b72742 3193979b7
3070272979b7 01419b1b4b74 9b2b72742 8b2b62 10608b0b6 03234838b3b6362 1363464868b6 51812858b 50b08b
01253834858b 53834858b 35636232838b3b7 30708b0b7156 0525628b4b74 1568b4b74 3171272878b7 30708b0b7 0128b4b74
8b4b74 9868464a6ab6 1060464a6ab6982 0363a6ab6068698 13a1a6ab6982 51419498454b4ab 50b04b4ab982 01819853b3ab
53b3ab982 354564694984ab7 304156982ab7 058568698ab7 156982ab7 319394984ab7 304982ab7 018198ab7 982ab7
ab4b64624 1060464a6ab6 0323ab3b2b62 13a1a6ab6 51b12414b4ab 50b04b4ab 01253b3ab 53b3ab 354564624ab7 304156ab7
052562ab7 156ab7 314124ab7 304ab7 012ab7 ab7
"""


def _tables() -> tuple[np.ndarray, np.ndarray]:
    normals, volumes = np.zeros((256, 5, 3)), np.zeros(256)
    for case, word in enumerate(_WORDS.split(), 1):
        a, b, c = _EDGE_MIDDLES[[int(edge, 16) for edge in word]].reshape(-1, 3, 3).swapaxes(0, 1)
        normals[case, : len(a)] = np.cross(b - a, c - a) / 2
        volumes[case] = (normals[case, : len(a)] * a).sum() / 3
    return normals - normals[::-1], volumes - volumes[::-1]


# In voxels: each triangle's outward area vector, (256, 5, 3), and the volume of the cones from the cube's
# first corner to its triangles.
AREA_VECTORS, CONE_VOLUMES = _tables()
