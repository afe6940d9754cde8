import numpy as np

from readerstudy.imaging.roles import Role
from readerstudy.simulation.scanner import scan
from readerstudy.simulation.sites import MAX_PATIENTS, SITES, plan_site


def test_the_sites_share_no_patient():
    assert plan_site(0, MAX_PATIENTS)[-1].patient_id < plan_site(1, 2)[0].patient_id


def test_one_patient_looks_different_at_each_site():
    (patient, _) = plan_site(0, 2)
    contrasts = []
    for protocol in SITES.values():
        t2 = next(series.volumes[0] for series in scan(patient, protocol) if series.role is Role.T2_AXIAL)
        column, row, slice_ = np.rint(t2.grid.index(patient.centre_lps_mm)).astype(int)
        reach = round(40 / protocol.t2.pixel_mm)
        muscle, fat = np.percentile(
            t2.voxels[slice_, row - reach : row + reach, column - reach : column + reach], [10, 90]
        )
        contrasts.append(fat / muscle)
    assert contrasts[0] > 1.3 * contrasts[1]
