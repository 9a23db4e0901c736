"""Cost and faithfulness beside context-cite, rag-exp, Captum and shap."""
