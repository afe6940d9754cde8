"""Who may use each URL. One that is missing here fails the tests."""

READERS = {"its reader", "fellow reader", "outside reader"}
COORDINATORS = {"team coordinator", "outside coordinator"}
TEAM = {"team coordinator", "team statistician", "admin"}
STAFF = TEAM | COORDINATORS | {"outside statistician"}
ROLES = READERS | STAFF | {"anonymous"}

_GRANTS = [
    (ROLES, "", "health account_login mfa_authenticate"),
    (ROLES, "accounts:", "join sign_out"),
    (ROLES - {"anonymous"}, "", "home mfa_index account_reauthenticate mfa_reauthenticate"),
    (ROLES - {"anonymous"}, "", "mfa_activate_totp mfa_deactivate_totp"),
    (ROLES - {"anonymous"}, "accounts:", "password"),
    ({"admin"}, "accounts:", "people person new_link remove_methods"),
    (COORDINATORS, "intake:", "cohorts cohort link_table region_tables begin upload settle_table cancel"),
    (COORDINATORS, "intake:", "exam exclude remove_truth remove_finding correct_series picture"),
    ({"team coordinator"}, "intake:", "send"),
    (COORDINATORS, "drawing:", "page state volume overlay"),
    (COORDINATORS, "erasure:", "erase"),
    (
        COORDINATORS,
        "predictions:",
        "list new upload model bundle cancel resume test delete comparisons comparison",
    ),
    (
        COORDINATORS,
        "predictions:",
        "comparison_figures cancel_comparison resume_comparison delete_comparison curves test_curves",
    ),
    (STAFF, "studies:", "list"),
    (COORDINATORS, "studies:", "new"),
    (TEAM, "studies:", "overview cases readers model model_scores saliency saliency_picture"),
    ({"team coordinator"}, "studies:", "change_status add_member delete pick sample reverse_truth invite"),
    ({"team coordinator"}, "studies:", "details remove_member cancel_worklists"),
    (
        {"team coordinator"},
        "studies:",
        "invite_again remove_reader correct_reader withdraw_reader train add_model add_bundle",
    ),
    (
        {"team coordinator"},
        "studies:",
        "add_score_table blank_score_table retry_scoring cancel_scoring remove_model",
    ),
    (TEAM, "reading:", "form"),
    (TEAM, "protocol:", "design aid training analysis power"),
    ({"team coordinator"}, "protocol:", "upload_maps prepare_again cancel"),
    (TEAM, "conduct:", "progress audit lock report"),
    ({"team coordinator"}, "conduct:", "remind sign cancel_lock cancel_reminders"),
    (TEAM, "analysis:", "results unblind readings cancel plan figure download"),
    (STAFF, "analysis:", "files"),
    ({"team statistician", "admin"}, "analysis:", "file delete_file"),
    (READERS, "workstation:", "worklists"),
    ({"its reader", "fellow reader"}, "workstation:", "worklist"),
    ({"its reader"}, "workstation:", "read case volume draft submit time"),
    ({"its reader"}, "workstation:correction:", "read case volume draft submit time"),
]
ALLOWED = {namespace + name: roles for roles, namespace, names in _GRANTS for name in names.split()}
