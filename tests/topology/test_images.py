import numpy as np
import pytest

from zgc_lightning.topology import persistence_image

H0, H1 = np.array([[0, 6], [0, 0.5], [2.5, 4.5]]), np.array([[0.5, 3.5], [0.5, 3.5], [1.5, 2.5]])


def test_the_released_formula():
    births, deaths = np.meshgrid(np.linspace(0, 2.5, 40), np.linspace(0.5, 6, 40))
    surface = sum((d - b) * np.exp(-((births - b) ** 2) - (deaths - d) ** 2) for b, d in H1)
    expected = (surface - surface.min()) / np.ptp(surface)
    np.testing.assert_allclose(persistence_image([H0, H1], 7, size=40), expected, atol=1e-5)


def test_the_papers_formula_integrates_over_each_pixel():
    fine = (np.arange(1000) + 0.5) * 6 / 1000
    births, lives = np.meshgrid(fine, fine)
    surface = sum((d - b) * np.exp(-((births - b) ** 2 + (lives - d + b) ** 2) / 2) for b, d in H1)
    expected = surface.reshape(10, 100, 10, 100).sum((1, 3)) * (6 / 1000) ** 2
    np.testing.assert_allclose(persistence_image([H0, H1], 7, size=10, formula="paper"), expected, atol=1e-4)


@pytest.mark.parametrize("dimension", [0, 1])
def test_an_empty_or_flat_image_is_zero(dimension):
    assert not persistence_image([np.array([[0, 6]] * 50), np.zeros((0, 2))], 7, dimension).any()
