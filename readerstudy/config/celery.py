"""The Celery application. Its one task takes the id of a job."""

from celery import Celery
from kombu.transport import sqlalchemy

from readerstudy.apps.jobs import runner
from readerstudy.apps.jobs.services import TASK_NAME

# As a transport option this would also reach SQLAlchemy's create_engine, which refuses it.
sqlalchemy.Transport.polling_interval = 0.1

app = Celery("readerstudy")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.task(name=TASK_NAME)(runner.run)
