"""A coordinator's work with models, in Chromium, with a real server and worker."""

import re

import pytest

from tests.browser.staff_pages import JOB_TIMEOUT_MS, Person
from tests.support.models import tiny_resnet
from tests.support.product import Product


@pytest.fixture(scope="module")
def coordinator(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    product = Product(
        folder / "home", READERSTUDY_RESNET_WEIGHTS=tiny_resnet(folder / "weights"), OMP_NUM_THREADS="1"
    )
    product.run("simulate_sites", "--patients", 6)
    with product.serving():
        person = Person(browser, product)
        person.join(product.printed(r"http\S+/join/\S+"), "coordinator", "Coordinator")
        yield person
        assert person.faults == []


def test_a_training_shows_its_loss_and_can_be_cancelled(coordinator):
    coordinator.follow("Models")
    coordinator.screenshot("models-empty")
    coordinator.page.locator("[name=name]").fill("Ours")
    coordinator.page.get_by_label("Simulated site A").check()
    coordinator.press("Train")
    coordinator.page.locator("[data-live] polyline").first.wait_for(state="attached", timeout=JOB_TIMEOUT_MS)
    coordinator.screenshot("model-training")
    coordinator.press("Cancel")
    coordinator.sees("It was cancelled", JOB_TIMEOUT_MS)
    coordinator.screenshot("model-cancelled")
    coordinator.press("Delete the model")
    coordinator.sees("No models yet")


def test_simulated_sites_are_compared(coordinator):
    coordinator.follow("Models")
    coordinator.follow("Across sites")
    for site in "AB":
        coordinator.page.get_by_label(f"Simulated site {site}").check()
    coordinator.fill(Label_shuffles=2)
    coordinator.screenshot("sites-empty")
    coordinator.press("Compare")
    coordinator.sees("From Simulated site A to Simulated site B", JOB_TIMEOUT_MS)
    coordinator.sees("Simulated data")
    coordinator.screenshot("sites")
    assert re.search(
        rb"T2 axial,All,test,Simulated site A,Simulated site B,AUC,[\d.]+,",
        coordinator.download("Download as CSV"),
    )
