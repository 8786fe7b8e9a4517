"""The skin maps that are baked from photos. Marks are drawn on the sample, and looked for in its maps."""

from dataclasses import replace

import numpy as np
import pytest
import trimesh
from hera_engine import reconstruct
from hera_engine.geometry.arrays import unit
from hera_engine.geometry.images import sampled
from hera_engine.geometry.least_squares import non_negative_least_squares
from hera_engine.geometry.mesh import face_normals
from hera_engine.geometry.tangents import tangents
from hera_engine.outputs.skin import THICKEST_MM
from hera_engine.outputs.texture import bake
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageChops, ImageDraw, ImageFilter
from scipy.optimize import nnls


def on_vertices(texture, ear):
    return sampled(np.asarray(texture), (ear.mesh.uvs * [1, -1] + [0, 1]) * texture.width)


def with_a_mole(sample, ear):
    """Return the photo with a mole drawn on the ear, and the vertex on which it lies."""
    photo = Image.open(sample)
    vertex = ear.mesh.landmarks[52]
    ImageDraw.Draw(photo).circle(ear.pixels[vertex].tolist(), 2.5, (110, 70, 50))
    return photo, vertex


def test_a_grey_photo_gives_the_same_grey_all_over(sample_ear):
    ear = replace(sample_ear, colour=np.zeros_like(sample_ear.colour), colours=np.full_like(sample_ear.colours, 0.6))
    photo = Image.new("RGB", (640, 720), (128, 128, 128))
    texture = np.asarray(bake([(photo, ear)], size=256).colour, int)
    assert np.abs(texture - 128).max() <= 1


def test_with_its_light_left_in_the_texture_is_the_photo_where_that_shows_the_ear(sample, sample_ear):
    photo, mole = with_a_mole(sample, sample_ear)
    colours = on_vertices(bake([(photo, sample_ear)], evenness=0).colour, sample_ear)
    misses = np.abs(colours - sampled(np.asarray(photo), sample_ear.pixels))
    assert np.median(misses[sample_ear.mesh.parts["Antihelix"]]) < 2
    assert misses[mole].max() < 25, "a mole is kept"


def test_background_hair_and_an_earring_stay_off_the_skin(sample, sample_ear):
    photo = Image.open(sample)
    outline = sample_ear.landmarks
    behind = np.vstack([outline[2:18], [[outline[17, 0], 720], [0, 720], [0, 0], [outline[2, 0], 0]]])
    draw = ImageDraw.Draw(photo)
    draw.polygon(behind.ravel().tolist(), (20, 160, 220))  # a blue background
    draw.circle(((outline[16] + outline[40]) / 2).tolist(), 14, (240, 200, 40))  # an earring
    for x in range(255, 280, 2):
        draw.line([(x, 150), (x - 30, 330)], (30, 22, 18))  # a hair
    ear = reconstruct(photo)[0]
    spoiled = on_vertices(bake([(photo, ear)]).colour, ear)
    clean = on_vertices(bake([(Image.open(sample), sample_ear)]).colour, ear)
    assert (spoiled[:, 0] > spoiled[:, 2]).all(), "nothing is blue"
    assert np.quantile(np.abs(spoiled - clean).max(1), 0.995) < 45


def test_a_second_photo_fills_in_what_the_first_lacks(sample, sample_ear):
    marked, mole = with_a_mole(sample, sample_ear)
    lower_half = (
        Image.open(sample).crop((0, 380, 640, 720)),
        replace(sample_ear, pose=sample_ear.pose._replace(y=sample_ear.pose.y - 380)),
    )
    alone = on_vertices(bake([lower_half]).colour, sample_ear)[mole]
    both = on_vertices(bake([lower_half, (marked, sample_ear)]).colour, sample_ear)[mole]
    assert both[0] < alone[0] - 35


@pytest.fixture(scope="module")
def clean(sample, sample_ear):
    return bake([(Image.open(sample), sample_ear)])


def lobe_middle(ear):
    lobe = ear.mesh.parts["Lobe"]
    middle = (ear.landmarks[16] + ear.landmarks[40]) / 2
    near = lobe[np.linalg.norm(ear.pixels[lobe] - middle, axis=1) < 8]
    return near[ear.surface[near, 2].argmax()]


def changes(sample, ear, clean, draw_on):
    """Bake the sample after drawing on it. Return the skin, and how far each texel's colour has moved."""
    photo = Image.open(sample)
    draw_on(photo)
    skin = bake([(photo, ear)])
    return skin, np.abs(np.asarray(skin.colour, int) - np.asarray(clean.colour)).max(2)


def multiply(photo, paint, blur):
    mask = Image.new("RGB", photo.size, "white")
    paint(ImageDraw.Draw(mask))
    photo.paste(ImageChops.multiply(photo, mask.filter(ImageFilter.GaussianBlur(blur))))


def test_the_ears_own_shadows_are_not_in_its_colour(sample, sample_ear, clean):
    front = np.concatenate([sample_ear.mesh.parts[name] for name in ("Scapha", "Antihelix", "Cymba", "Cavum")])
    in_photo = sampled(np.asarray(Image.open(sample)), sample_ear.pixels[front])
    assert on_vertices(clean.colour, sample_ear)[front, 0].std() < 0.15 * in_photo[:, 0].std()


def test_a_hard_shadow_leaves_no_edge(sample, sample_ear, clean):
    def shade(photo):
        multiply(photo, lambda draw: draw.polygon([0, 0, 640, 0, 640, 250, 0, 400], (150, 150, 150)), blur=2)

    skin, _ = changes(sample, sample_ear, clean, shade)
    ratios = on_vertices(skin.colour, sample_ear)[:, 1] / on_vertices(clean.colour, sample_ear)[:, 1]
    assert np.ptp(np.percentile(ratios, [0.5, 99.5])) < 0.1


@pytest.mark.parametrize("colour", [(205, 205, 210), (235, 195, 80), (250, 244, 235), (25, 25, 28)])
def test_a_stud_goes(sample, sample_ear, clean, colour):
    middle = sample_ear.pixels[lobe_middle(sample_ear)].tolist()
    _, moved = changes(sample, sample_ear, clean, lambda photo: ImageDraw.Draw(photo).circle(middle, 8, colour))
    assert moved.max() < 22


@pytest.mark.parametrize("radius", [3, 6, 11])
def test_a_mole_stays(sample, sample_ear, clean, radius):
    vertex = lobe_middle(sample_ear)

    def mole(photo):
        multiply(photo, lambda draw: draw.circle(sample_ear.pixels[vertex].tolist(), radius, (185, 160, 140)), blur=1)

    skin, _ = changes(sample, sample_ear, clean, mole)
    assert on_vertices(skin.colour, sample_ear)[vertex, 1] < 0.78 * on_vertices(clean.colour, sample_ear)[vertex, 1]


def test_single_hairs_go(sample, sample_ear, clean):
    def hairs(photo):
        large = photo.resize((photo.width * 3, photo.height * 3))
        for x, lean in ((240, 30), (275, -45), (310, 10)):
            ImageDraw.Draw(large).line([3 * x, 450, 3 * (x + lean), 1650], (35, 25, 20), 2)
        photo.paste(large.reduce(3))

    _, moved = changes(sample, sample_ear, clean, hairs)
    assert np.percentile(moved, 99.9) < 12, "in the photo they are 80 levels deep"


def test_a_crease_is_a_groove_and_no_stain(sample, sample_ear, clean):
    vertex = lobe_middle(sample_ear)
    x, y = sample_ear.pixels[vertex].tolist()

    def crease(photo):
        multiply(photo, lambda draw: draw.line([x - 22, y - 22, x + 22, y + 22], (222, 215, 212), 4), blur=1.5)

    skin, moved = changes(sample, sample_ear, clean, crease)
    column, row = ((sample_ear.mesh.uvs[vertex] * [1, -1] + [0, 1]) * 1024).astype(int)
    near = np.s_[row - 9 : row + 10, column - 9 : column + 10]
    tilts = (np.asarray(skin.normal, float) - np.asarray(clean.normal))[near] / 127
    down, across = np.mgrid[-9:10, -9:10]
    # A groove's walls face its middle. Green is up.
    inwards = -(tilts[..., 0] * across - tilts[..., 1] * down) / np.maximum(np.hypot(across, down), 1)
    assert inwards.mean() > 0.015
    assert np.median(moved[near]) < 4


def test_unseen_skin_gets_this_persons_freckles(sample, sample_ear, clean):
    places = np.random.default_rng(0).uniform(sample_ear.box[:2], sample_ear.box[2:], (700, 2)).tolist()

    def freckles(photo):
        multiply(photo, lambda draw: [draw.circle(place, 2, (215, 195, 180)) for place in places], blur=0.7)

    skin, _ = changes(sample, sample_ear, clean, freckles)

    def grain(skin, part):
        broad = skin.colour.filter(ImageFilter.GaussianBlur(12))
        detail = on_vertices(skin.colour, sample_ear) - on_vertices(broad, sample_ear)
        return detail[sample_ear.mesh.parts[part], 1].std()

    assert grain(skin, "Back") > 3 * grain(clean, "Back")
    assert grain(skin, "Back") == pytest.approx(grain(skin, "Antihelix"), rel=0.5)


def test_the_scapha_is_thin_and_the_head_is_not(sample_ear, clean):
    mm = on_vertices(clean.thickness.convert("RGB"), sample_ear)[:, 0] / 255 * THICKEST_MM
    scapha, lobe, rim = (np.median(mm[sample_ear.mesh.parts[name]]) for name in ("Scapha", "Lobe", "Rim"))
    mesh = trimesh.Trimesh(sample_ear.surface, sample_ear.mesh.triangles, process=False)
    inwards = -mesh.vertex_normals[sample_ear.mesh.parts["Scapha"]]
    starts = mesh.vertices[sample_ear.mesh.parts["Scapha"]] + 0.05 * inwards
    hits, rays, _ = mesh.ray.intersects_location(starts, inwards, multiple_hits=False)
    assert scapha == pytest.approx(np.median(np.linalg.norm(hits - starts[rays], axis=1)), rel=0.2)
    assert scapha < lobe < rim
    assert rim > 0.95 * THICKEST_MM


def test_the_front_has_half_of_the_texture_and_nothing_overlaps(model):
    mesh = model.mesh
    areas = face_normals(np.c_[mesh.uvs, np.zeros(len(mesh.uvs))], mesh.triangles)[:, 2] / 2
    is_front = ~np.isin(mesh.triangles, np.r_[mesh.parts["Back"], mesh.parts["Collar"]]).any(1)
    assert abs(np.sign(areas).sum()) == len(areas)
    assert np.abs(areas[is_front]).sum() > 0.5


@given(st.integers(0, 2**31), st.integers(1, 30))
def test_non_negative_least_squares_agrees_with_scipys(seed, count):
    rng = np.random.default_rng(seed)
    design = rng.random((60, count))
    targets = rng.normal(1, 2, 60)
    found = non_negative_least_squares(design.T @ design, design.T @ targets)
    assert found == pytest.approx(nnls(design, targets)[0], abs=1e-6)


@given(st.integers(0, 2**31))
def test_tangents_follow_u_and_their_sign_gives_v(seed):
    rng = np.random.default_rng(seed)
    along_u, along_v = rng.normal(size=(2, 3))
    uvs = np.array([[0.0, 0], [1, 0.2], [0.3, 1]])
    triangles = rng.permutation(3)[None]
    vertices = uvs @ [along_u, along_v]
    normals = unit(face_normals(vertices, triangles)).repeat(3, axis=0)
    found = tangents(vertices, triangles, normals, uvs)[0]
    assert found[:3] == pytest.approx(unit(along_u))
    assert found[3] * np.cross(normals[0], found[:3]) @ along_v > 0
