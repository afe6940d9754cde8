from readerstudy.apps.jobs.downloads import delete_old_files
from readerstudy.apps.jobs.registry import chore

chore(delete_old_files)
