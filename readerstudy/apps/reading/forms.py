"""The coordinator's form for a study's reading form."""

from typing import Any

from django import forms

from readerstudy.apps.reading.answers import MAX_QUESTIONS
from readerstudy.apps.reading.models import YES_OR_NO, ReadingForm
from readerstudy.apps.reading.results import analysed_answer, scored_answers

MAX_CHOICES = 9
CLINICAL_VALUES = ["shows_age", "shows_psa", "shows_volume", "shows_psa_density"]
EXTRA_ANSWERS = ["asks_confidence", "asks_quality", "asks_comment"]


class OptionsForm(forms.ModelForm):
    """The own questions are numbered pairs of fields, with two blank pairs after those in use."""

    analysed_answer = forms.CharField(
        label="Analysed answer",
        widget=forms.Select,
        help_text="The score that the results compare with the truth. Save a new question to choose it here.",
    )

    class Meta:
        model = ReadingForm
        fields = ["protocol", *CLINICAL_VALUES, *EXTRA_ANSWERS]
        help_texts = {
            "protocol": "In a biparametric study, readers are sent neither DCE nor Ktrans. "
            "Arms that differ in their sequences overrule this."
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["analysed_answer"].initial = analysed_answer(self.instance).key
        self.fields["analysed_answer"].widget.choices = [
            (answer.key, answer.label) for answer in scored_answers(self.instance)
        ]
        saved = self.instance.questions
        self.numbers = range(1, min(len(saved) + 2, MAX_QUESTIONS) + 1)
        for number in self.numbers:
            self.fields[f"text{number}"] = forms.CharField(
                label=f"Question {number}", max_length=120, required=False
            )
            self.fields[f"choices{number}"] = forms.CharField(
                label="Choices",
                max_length=500,
                required=False,
                widget=forms.Textarea({"rows": 2, "placeholder": "Leave empty for yes or no"}),
            )
        for number, question in enumerate(saved, 1):
            self.initial[f"text{number}"] = question.text
            if not question.is_yes_or_no:
                self.initial[f"choices{number}"] = "\n".join(question.choices)

    def clinical_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in CLINICAL_VALUES]

    def extra_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in EXTRA_ANSWERS]

    def question_fields(self) -> list[tuple[forms.BoundField, forms.BoundField]]:
        return [(self[f"text{number}"], self[f"choices{number}"]) for number in self.numbers]

    def clean(self) -> None:
        kept = {f"q{number}": it for number in self.numbers if (it := self._question(number))}
        self.instance.own_questions = list(kept.values())
        # A question's key is its place, which moves up when one before it is removed.
        new_keys = {key: f"q{number}" for number, key in enumerate(kept, 1)}
        chosen = self.cleaned_data.get("analysed_answer", "")
        without_questions = ReadingForm(
            study=self.instance.study,
            protocol=self.cleaned_data.get("protocol", ""),
            asks_confidence=self.cleaned_data.get("asks_confidence", False),
        )
        if chosen in new_keys or chosen in [answer.key for answer in scored_answers(without_questions)]:
            self.instance.analysed_answer = new_keys.get(chosen, chosen)
        else:
            self.add_error("analysed_answer", "Readers would not be asked for this answer. Choose another.")

    def _question(self, number: int) -> dict[str, Any] | None:
        text = self.cleaned_data.get(f"text{number}")
        lines = self.cleaned_data.get(f"choices{number}", "").splitlines()
        choices = [line.strip() for line in lines if line.strip()]
        if choices and not text:
            self.add_error(f"text{number}", "These choices have no question. Type it, or clear them.")
        elif choices and not (2 <= len(set(choices)) == len(choices) <= MAX_CHOICES):
            self.add_error(
                f"choices{number}", f"Give 2 to {MAX_CHOICES} different choices, one on each line."
            )
        elif [choice.lower() for choice in choices] == ["yes", "no"]:
            # Typed in the order that people say them, they would reverse the score.
            choices.reverse()
        return {"text": text, "choices": choices or list(YES_OR_NO)} if text else None
