"""Pairs of simulated hospitals. Their patients are alike, and their protocols differ."""

from dataclasses import replace

from readerstudy.simulation.cohort import PhantomPatient, mixed_lesions, plan_cohort
from readerstudy.simulation.scanner import FOR_RADIOMICS, FOR_TRAINING, Matrix, Protocol

MAX_PATIENTS = 999

SITES = {
    "Simulated site A": FOR_TRAINING,
    # A smaller field, thicker slices, more noise, flatter T2, lower b-values, and raw DCE for Ktrans.
    "Simulated site B": Protocol(
        t2=Matrix(144, 144, 11, 0.8, 4.5),
        diffusion=Matrix(48, 56, 11, 2.4, 4.5),
        perfusion=Matrix(48, 48, 11, 2.4, 4.5),
        b_values=(1000,),
        dce_phases=5,
        noise=1.5,
        t2_power=0.6,
        adc_b_value=500,
    ),
}
RADIOMICS_SITES = {
    "Simulated site C": FOR_RADIOMICS,
    "Simulated site D": replace(FOR_RADIOMICS, noise=1.5, t2_power=0.8, b_values=(1000,)),
}


def plan_site(number: int, patients: int) -> list[PhantomPatient]:
    """number: from 0. Each site has patients of its own, with two lesions each on average."""
    return plan_cohort(mixed_lesions(2 * patients), patients, first_number=(MAX_PATIENTS + 1) * (number + 1))
