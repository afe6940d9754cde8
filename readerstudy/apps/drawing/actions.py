"""What the page can ask for. Each request is one of these, as JSON."""

from typing import Annotated, Literal

from django.shortcuts import get_object_or_404
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from readerstudy.apps.accounts.models import User
from readerstudy.apps.cases.models import Exam
from readerstudy.apps.drawing import outlines
from readerstudy.apps.predictions import detection, services
from readerstudy.apps.truth import regions, tracks
from readerstudy.apps.truth.models import Track
from readerstudy.errors import InputError

Millimetres = Annotated[float, Field(gt=-1e5, lt=1e5)]
Position = tuple[Millimetres, Millimetres, Millimetres]


class Redraw(BaseModel):
    action: Literal["redraw"]
    outline: str
    on_slice: Position
    polygons: list[list[Position]]

    def perform(self, exam: Exam, actor: User) -> None:
        outlines.redraw_slice(exam, self.outline, self.on_slice, self.polygons, actor)


class RemoveOutline(BaseModel):
    action: Literal["remove-outline"]
    outline: str

    def perform(self, exam: Exam, actor: User) -> None:
        if drawn := outlines.editable(exam, self.outline).drawn:
            regions.remove_outline(drawn, actor)


class PlaceTrack(BaseModel):
    action: Literal["place-track"]
    ends: tuple[Position, Position]
    track: int | None = None
    """The one that it traces again."""
    model: int | None = None

    def perform(self, exam: Exam, actor: User) -> None:
        if self.track:
            tracks.repeat_track(_track(exam, self.track), *self.ends, actor)
        else:
            track = tracks.add_track(exam, *self.ends, actor)
            if self.model:
                ScoreTrack(action="score-track", track=track.pk, model=self.model).perform(exam, actor)


class RemoveTrack(BaseModel):
    action: Literal["remove-track"]
    track: int

    def perform(self, exam: Exam, actor: User) -> None:
        tracks.remove_track(_track(exam, self.track), actor)


class ScoreTrack(BaseModel):
    action: Literal["score-track"]
    track: int
    model: int

    def perform(self, exam: Exam, actor: User) -> None:
        model = get_object_or_404(detection.track_models(), pk=self.model)
        services.score_track(model, _track(exam, self.track), actor)


class MapExam(BaseModel):
    action: Literal["map"]
    model: int

    def perform(self, exam: Exam, actor: User) -> None:
        services.map_exam(get_object_or_404(detection.detectors(), pk=self.model), exam, actor)


Action = Redraw | RemoveOutline | PlaceTrack | RemoveTrack | ScoreTrack | MapExam
_ACTIONS: TypeAdapter[Action] = TypeAdapter(Annotated[Action, Field(discriminator="action")])


def parse(body: bytes) -> Action:
    try:
        return _ACTIONS.validate_json(body)
    except ValidationError:
        raise InputError("The request was not understood. Reload the page.") from None


def _track(exam: Exam, pk: int) -> Track:
    return get_object_or_404(Track, exam=exam, pk=pk)
