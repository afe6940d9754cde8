"""Classifiers that are fitted by scikit-learn and XGBoost, and kept and run as plain arrays."""

LOGISTIC, BAYES, SVM, KERNEL_SVM = "logistic", "bayes", "svm", "kernel-svm"
FOREST, NETWORK, DEEP_NETWORK, XGBOOST, BPRF = "forest", "network", "deep-network", "xgboost", "bprf"
TITLES = {
    LOGISTIC: "Logistic regression",
    BAYES: "Naive Bayes",
    SVM: "SVM",
    KERNEL_SVM: "SVM",
    FOREST: "Random forest",
    NETWORK: "Neural network",
    DEEP_NETWORK: "Neural network",
    XGBOOST: "XGBoost",
    BPRF: "Boosted parallel random forest",
}
