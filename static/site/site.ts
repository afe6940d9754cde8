import "./busy";
import "./confirm";
import "./copy";
import "./live";
import "./selection";
import "./upload";
