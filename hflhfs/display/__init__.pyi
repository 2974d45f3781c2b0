from .charts import PUBLISHED_POINTS as PUBLISHED_POINTS, precision_recall_plot as precision_recall_plot
from .charts import table as table
from .chooser import choose_photo as choose_photo
from .drawing import COLOURS as COLOURS, draw_boundaries as draw_boundaries, draw_boxes as draw_boxes
from .drawing import draw_class_lines as draw_class_lines, draw_classes as draw_classes, counted as counted
from .drawing import draw_heat as draw_heat, draw_points as draw_points, draw_regions as draw_regions
from .drawing import with_key as with_key
from .figures import show as show, show_figure as show_figure, use_style as use_style
from .widgets import check as check, explore as explore, explore_box as explore_box
from .widgets import explore_point as explore_point, player as player
