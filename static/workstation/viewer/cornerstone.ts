/**
 * Draws slices with Cornerstone, on WebGL or on its CPU fallback.
 *
 * It gets each slice in the slice's own frame. Patient positions never pass through it, because its
 * CPU fallback reports them half a voxel off.
 */

import {
  Enums,
  eventTarget,
  getConfiguration,
  getShouldUseCPURendering,
  init,
  metaData,
  RenderingEngine,
  setUseCPURendering,
  type Types,
} from "@cornerstonejs/core";
import type { Picture } from "../images/picture";
import type { Point } from "../images/vector";

export interface Camera {
  /** Millimetres right and down from the centre of the top left voxel. */
  centre: Point;
  mmPerPx: number;
}

const surfaces = new Set<Surface>();
let engine: RenderingEngine;

/** WebGL without a graphics card, as on a virtual desktop, is several times slower than the fallback. */
function hasGraphicsCard(): boolean {
  const context = document.createElement("canvas").getContext("webgl2");
  const details = context?.getExtension("WEBGL_debug_renderer_info");
  const renderer = details ? context!.getParameter(details.UNMASKED_RENDERER_WEBGL) : "";
  context?.getExtension("WEBGL_lose_context")?.loseContext();
  return context !== null && !/swiftshader|llvmpipe|software|basic render/i.test(renderer);
}

function start(usesWebGL: boolean): void {
  if (usesWebGL) {
    // With one context, the panes share one compiled shader.
    const defaults = getConfiguration();
    init({ ...defaults, rendering: { ...defaults.rendering, webGlContextCount: 1 } });
  } else {
    setUseCPURendering(true, false);
  }
  engine = new RenderingEngine();
  document.body.dataset.renderer = getShouldUseCPURendering() ? "cpu" : "webgl";
}

/** An image's id is its spacing and size, which is all that Cornerstone asks about it. */
metaData.addProvider((module: string, ...query: unknown[]) => {
  const [columnPixelSpacing, rowPixelSpacing] = String(query[0]).split(" ").map(Number);
  if (module === "generalSeriesModule") return { modality: "MR" };
  if (module === "imagePixelModule") return { bitsAllocated: 8, photometricInterpretation: "MONOCHROME2" };
  if (module !== "imagePlaneModule") return undefined;
  return {
    columnPixelSpacing,
    rowPixelSpacing,
    rowCosines: [1, 0, 0],
    columnCosines: [0, 1, 0],
    imageOrientationPatient: [1, 0, 0, 0, 1, 0],
    imagePositionPatient: [0, 0, 0],
  };
});

start(hasGraphicsCard());

eventTarget.addEventListener(Enums.Events.WEBGL_CONTEXT_LOST, () => {
  if (getShouldUseCPURendering()) return;
  engine.destroy();
  start(false);
  for (const surface of surfaces) surface.redraw();
});

export class Surface {
  private readonly id = `pane${surfaces.size}`;
  private shown?: { picture: Picture; camera: Camera; size: Point };
  private imageId = "";
  private deviceSize = "";

  constructor(
    private readonly element: HTMLDivElement,
    onDrawn: () => void,
  ) {
    surfaces.add(this);
    element.addEventListener(Enums.Events.IMAGE_RENDERED, onDrawn);
  }

  /** size: the element's, in CSS pixels. It is drawn before the browser next paints. */
  show(picture: Picture, camera: Camera, size: Point): void {
    const viewport = this.viewport(size);
    const onCpu = getShouldUseCPURendering();
    if (picture !== this.shown?.picture) {
      const image = asImage(picture);
      // The fallback would otherwise keep the size of the last image.
      if (onCpu && image.imageId !== this.imageId) viewport.updateRenderingPipeline();
      this.imageId = image.imageId;
      viewport.renderImageObject(image);
    }

    const [x, y] = camera.centre.map((at, axis) => at - picture.origin[axis]);
    const { mmPerPx } = camera;
    if (onCpu) {
      const { spacing } = picture;
      viewport.setCamera({ scale: (Math.min(...spacing) * devicePixelRatio) / mmPerPx });
      // The fallback counts from a voxel's corner.
      viewport.setCamera({ focalPoint: [x + spacing[0] / 2, y + spacing[1] / 2, 0] });
    } else {
      const parallelScale = (size[1] * mmPerPx) / 2;
      viewport.setCamera({
        focalPoint: [x, y, 0],
        position: [x, y, -100],
        clippingRange: [1, 200],
        parallelScale,
      });
    }
    this.shown = { picture, camera, size };
    viewport.render();
  }

  redraw(): void {
    this.deviceSize = "";
    if (this.shown) this.show(this.shown.picture, this.shown.camera, this.shown.size);
  }

  private viewport(size: Point): Types.IStackViewport {
    const [width, height] = size.map((side) => Math.round(side * devicePixelRatio));
    if (this.deviceSize !== `${width} ${height}`) {
      engine.enableElement({ viewportId: this.id, element: this.element, type: Enums.ViewportType.STACK });
      // The fallback sizes its canvas in CSS pixels, but does its sums in the device's.
      Object.assign(engine.getViewport(this.id).canvas, { width, height });
      this.element.removeAttribute("tabindex");
      this.deviceSize = `${width} ${height}`;
      this.shown = undefined;
    }
    return engine.getViewport(this.id) as Types.IStackViewport;
  }
}

function asImage({ greys, columns, rows, spacing }: Picture): Types.IImage {
  return {
    imageId: [...spacing, columns, rows].join(" "),
    columns,
    rows,
    width: columns,
    height: rows,
    columnPixelSpacing: spacing[0],
    rowPixelSpacing: spacing[1],
    numberOfComponents: 1,
    minPixelValue: 0,
    maxPixelValue: 255,
    slope: 1,
    intercept: 0,
    windowCenter: 128,
    windowWidth: 256,
    voiLUTFunction: Enums.VOILUTFunctionType.LINEAR,
    invert: false,
    getPixelData: () => greys,
    voxelManager: { getScalarData: () => greys },
  } as unknown as Types.IImage;
}
