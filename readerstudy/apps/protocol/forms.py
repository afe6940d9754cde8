"""One form for each step of the protocol. Each saves through the services."""

import json
from typing import Any

from django import forms
from django.db import transaction

from readerstudy.apps.accounts.models import User
from readerstudy.apps.analysis.forms import NumbersField
from readerstudy.apps.analysis.models import Analysis
from readerstudy.apps.predictions.detection import detectors
from readerstudy.apps.predictions.models import TrainedModel
from readerstudy.apps.protocol import aid_choice, power, services
from readerstudy.apps.studies.description import METHODS, side_text
from readerstudy.apps.studies.models import Protocol, Study
from readerstudy.apps.studies.planned_analysis import estimate_names, planned_columns
from readerstudy.apps.studies.training import draw_training_cases
from readerstudy.apps.truth.models import Basis


class StepForm(forms.Form):
    """Starts from the protocol. Once the study has opened, it asks for the amendment's reason."""

    fixed_on_opening: tuple[str, ...] = ()

    def __init__(self, study: Study, user: User, data: Any) -> None:
        self.study, self.protocol, self.user = study, study.protocol, user
        super().__init__(data, initial=vars(self.protocol).copy())
        self.prepare()
        if not study.is_draft:
            self.drop(*self.fixed_on_opening)
            self.fields["reason"] = forms.CharField(
                label="Reason for the amendment", max_length=500, help_text="The report prints it."
            )

    def prepare(self) -> None:
        """Fits the fields to the study."""

    def save(self) -> None:
        raise NotImplementedError

    def drop(self, *names: str) -> None:
        self.fields = {name: field for name, field in self.fields.items() if name not in names}

    def offer(self, name: str, choices: list[tuple[Any, str]]) -> None:
        self.fields[name].choices = choices  # type: ignore[attr-defined]

    def given(self, *names: str) -> dict[str, Any]:
        return {name: self.cleaned_data[name] for name in names if name in self.fields}


class DesignForm(StepForm):
    design = forms.ChoiceField(
        widget=forms.RadioSelect,
        choices=[
            (Protocol.Design.SINGLE, "Single arm: each case is read once"),
            (Protocol.Design.SEQUENTIAL, "Sequential: a first look is locked, and a second follows at once"),
            (Protocol.Design.CROSSOVER, "Crossover: both arms in counterbalanced order, a washout apart"),
        ],
    )
    difference = forms.ChoiceField(
        label="With two arms, they are",
        widget=forms.RadioSelect,
        choices=[
            (services.AID, "Unaided, and aided by a model"),
            (services.SEQUENCES, "Biparametric, and multiparametric"),
        ],
    )
    blocks = forms.IntegerField(
        min_value=1,
        max_value=50,
        help_text="With 1, all readers read all cases. More make a split plot: each reads one block.",
    )
    repeated_patients = forms.IntegerField(
        label="Patients to repeat",
        min_value=0,
        max_value=1000,
        help_text="Each reader reads them again after the washout, for agreement with themselves.",
    )
    washout_days = forms.IntegerField(
        label="Washout, in days",
        min_value=0,
        max_value=365,
        help_text="Before a reader sees a patient again, in any study. The FDA advises at least four weeks.",
    )
    days_per_session = forms.IntegerField(
        label="Days allowed for each session",
        min_value=1,
        max_value=365,
        required=False,
        help_text="Later readings are overdue, and reported. Leave it empty for no due dates.",
    )
    fixed_on_opening = ("design", "difference", "blocks", "repeated_patients")

    def prepare(self) -> None:
        has_sequences = self.study.arms.exclude(sequences="").exists()
        self.initial["difference"] = services.SEQUENCES if has_sequences else services.AID

    @transaction.atomic
    def save(self) -> None:
        if design := self.given(*self.fixed_on_opening):
            services.set_design(self.study, self.user, **design)
        services.amend(self.study, self.user, **self.given("washout_days", "days_per_session", "reason"))


class AidForm(StepForm):
    KEEP, TYPED, REPORTS = "keep", "typed", "reports"

    model = forms.ModelChoiceField(TrainedModel.objects.none())
    shows_saliency = forms.BooleanField(
        label="Also show its saliency over the finding",
        required=False,
        help_text="For a network, not for radiomics or uploaded scores. It takes seconds a case.",
    )
    source = forms.ChoiceField(label="Its categories come from", widget=forms.RadioSelect)
    points = NumbersField(
        label="Cut-points, if typed",
        required=False,
        help_text="The scores at which categories 2, 3, 4 and 5 start, such as 0.2 0.4 0.6 0.8.",
    )

    def prepare(self) -> None:
        study, protocol = self.study, self.protocol
        if study.task == Study.Task.DETECT:
            self.drop("shows_saliency")
            self.fields["model"] = forms.ModelChoiceField(
                detectors(), required=False, empty_label="Uploaded detection maps"
            )
        else:
            self.fields["model"] = forms.ModelChoiceField(study.model_readers.all(), empty_label=None)
        sources = [(self.KEEP, "Those already fixed")] * bool(protocol.cut_points)
        if study.is_draft:
            earlier = Study.objects.visible_to(self.user).filter(
                task=study.task, status__in=[Study.Status.CLOSED, Study.Status.LOCKED]
            )
            sources.append((self.REPORTS, "Other patients' clinical PI-RADS scores"))
            sources += [(str(one.pk), f"The readers of “{one.title}”") for one in earlier]
        self.offer("source", [*sources, (self.TYPED, "Typed cut-points")])
        self.initial["model"] = protocol.aid_model_id or protocol.detector_id
        self.initial["source"] = self.KEEP if protocol.cut_points else self.TYPED

    def clean(self) -> None:
        given = self.cleaned_data
        if given.get("points") and given.get("source") != self.TYPED:
            self.add_error("points", "Choose typed cut-points to use these, or clear them.")
        is_other = given.get("model") != (self.protocol.aid_model or self.protocol.detector)
        if is_other and given.get("source") == self.KEEP:
            self.add_error("source", "Those are for the other model. Choose where this one's come from.")

    def save(self) -> None:
        study, given, source = self.study, self.cleaned_data, self.cleaned_data["source"]
        with aid_choice.changing_aid(study, self.user, **self.given("reason")):
            aid_choice.choose_model(study, given["model"], self.user, **self.given("shows_saliency"))
            if source == self.TYPED:
                aid_choice.type_cut_points(study, given["points"], self.user)
            elif source != self.KEEP:
                earlier = None if source == self.REPORTS else Study.objects.get(pk=source)
                aid_choice.start_fitting(study, earlier, self.user)


class TrainingForm(StepForm):
    count = forms.IntegerField(
        label="Number of training cases",
        min_value=0,
        max_value=200,
        help_text="They are drawn from the cohorts' other patients, balanced by truth and zone.",
    )

    def prepare(self) -> None:
        self.initial["count"] = self.study.training_cases().count()

    def save(self) -> None:
        draw_training_cases(self.study, self.cleaned_data["count"], self.user)


class AnalysisForm(StepForm):
    a = forms.ChoiceField(label="Primary comparison: the AUC of A", required=False)
    b = forms.ChoiceField(label="minus that of B", required=False)
    alternative = forms.ChoiceField(
        label="Claim",
        widget=forms.RadioSelect,
        choices=[("two-sided", "A and B differ"), ("greater", "A is better or, with a margin, not inferior")],
    )
    margin = forms.FloatField(
        label="Non-inferiority margin",
        min_value=0,
        max_value=0.5,
        help_text="In AUC, such as 0.05. 0 for none.",
    )
    method = forms.ChoiceField(choices=METHODS.items())
    seed = forms.IntegerField(min_value=0, max_value=2**31 - 1)
    thresholds = NumbersField(
        required=False, help_text="Scores from which a call is positive. Empty takes 3 and 4 for PI-RADS."
    )
    truth_bases = forms.MultipleChoiceField(
        label="Truth that counts",
        choices=Basis.choices,
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="With none ticked, any truth counts, also one whose basis is not stated.",
    )
    match_rule = forms.ChoiceField(
        label="A mark hits a lesion", choices=Protocol.MatchRule.choices, widget=forms.RadioSelect
    )
    match_distance_mm = forms.FloatField(label="That distance, in mm", min_value=1, max_value=50)
    fixed_on_opening = ("truth_bases",)

    def prepare(self) -> None:
        sides = [*estimate_names(planned_columns(self.study)), *self.protocol.primary_sides()]
        for name in "ab":
            self.offer(
                name, [("", "Not chosen"), *{json.dumps(one): side_text(*one) for one in sides}.items()]
            )
        self.initial.update(zip("ab", map(json.dumps, self.protocol.primary_sides()), strict=False))
        if self.study.task == Study.Task.SCORE:
            self.drop("match_rule", "match_distance_mm")

    def clean(self) -> None:
        given = self.cleaned_data
        a, b, is_two_sided = given.get("a"), given.get("b"), given.get("alternative") == "two-sided"
        if (a or b or not is_two_sided) and not (a and b and a != b):
            self.add_error("b", "Choose two different sides for the primary comparison.")
        if given.get("margin") and is_two_sided:
            self.add_error("margin", "A margin goes with the claim that A is not inferior.")

    @transaction.atomic
    def save(self) -> None:
        given = self.cleaned_data
        if "truth_bases" in self.fields:
            services.set_truth_bases(self.study, given["truth_bases"], self.user)
        services.amend(
            self.study,
            self.user,
            primary=[json.loads(given[name]) for name in "ab"] if given["a"] else None,
            thresholds=list(given["thresholds"]),
            **self.given(
                "alternative", "margin", "method", "seed", "match_rule", "match_distance_mm", "reason"
            ),
        )


class PowerForm(StepForm):
    effect = forms.FloatField(
        label="True difference in AUC", initial=0.05, help_text="The margin, if any, is added to it."
    )
    pilot = forms.ChoiceField(label="Variances from", required=False, initial="varied")
    auc = forms.FloatField(
        label="Readers' AUC, for a simulation", initial=0.8, min_value=0.55, max_value=0.95
    )

    def prepare(self) -> None:
        finished = Analysis.visible_to(self.user).filter(finished_at__isnull=False, is_free_response=False)
        usable = finished.exclude(study__status=Study.Status.OPEN).exclude(study=self.study)
        latest = {
            (one.study_id, one.ratings_file_id): one
            for one in usable.select_related("study", "ratings_file")
            .defer("ratings_file__snapshot")
            .order_by("id")
        }
        self.pilots = {str(one.pk): one for one in latest.values()}
        choices = [(name, f"A simulation of {name} readers") for name in power.READER_VARIANCES]
        choices += [(key, f"The pilot “{power.pilot_title(one)}”") for key, one in self.pilots.items()]
        self.offer("pilot", [*choices, ("", "Nowhere: record no power")])

    def save(self) -> None:
        if pilot := self.cleaned_data["pilot"]:
            chosen = self.pilots.get(pilot, pilot)
            power.record_power(self.study, chosen, actor=self.user, **self.given("effect", "auc", "reason"))
        else:
            services.amend(self.study, self.user, power_statement="", **self.given("reason"))
